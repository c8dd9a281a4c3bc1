package vmi

import (
	"cmp"
	"math"
	"slices"
)

// VMTemplate has the disks of the VMI that a VM starts.
type VMTemplate struct {
	Spec struct {
		Domain struct {
			Devices struct {
				Disks []Disk `json:"disks,omitempty"`
			} `json:"devices"`
		} `json:"domain"`
		Volumes []Volume `json:"volumes,omitempty"`
	} `json:"spec"`
}

// Disk attaches the Volume of its name to the guest.
type Disk struct {
	Name string `json:"name"`
	// BootOrder is zero if it is not set.
	BootOrder uint `json:"bootOrder,omitempty"`
	// CDROM is set for a disk that the guest cannot write to.
	CDROM *struct{} `json:"cdrom,omitempty"`
}

// Volume has a field for each source whose data is lost when the VMI ends.
type Volume struct {
	Name          string    `json:"name"`
	ContainerDisk *struct{} `json:"containerDisk,omitempty"`
	Ephemeral     *struct{} `json:"ephemeral,omitempty"`
	EmptyDisk     *struct{} `json:"emptyDisk,omitempty"`
	// HostDisk is a file on the host, which a VM that starts elsewhere leaves behind.
	HostDisk *struct{} `json:"hostDisk,omitempty"`
	// These two are made anew for each VMI, and are never its root disk.
	CloudInitNoCloud     *struct{} `json:"cloudInitNoCloud,omitempty"`
	CloudInitConfigDrive *struct{} `json:"cloudInitConfigDrive,omitempty"`
}

// WipedByRestart returns the disks whose data a restart of the VM loses, and whether the root disk is one of them.
func (v *VM) WipedByRestart() (disks []string, root bool) {
	if v.Spec.Template == nil {
		return nil, false
	}
	spec := &v.Spec.Template.Spec
	writable := slices.DeleteFunc(slices.Clone(spec.Domain.Devices.Disks), func(disk Disk) bool { return disk.CDROM != nil })
	// Disks with a boot order come first. The others keep the order in which they are listed.
	slices.SortStableFunc(writable, func(a, b Disk) int {
		return cmp.Compare(cmp.Or(a.BootOrder, math.MaxUint), cmp.Or(b.BootOrder, math.MaxUint))
	})
	// KubeVirt adds a disk, at the end, for each volume that has none.
	for _, volume := range spec.Volumes {
		if !slices.ContainsFunc(spec.Domain.Devices.Disks, func(disk Disk) bool { return disk.Name == volume.Name }) {
			writable = append(writable, Disk{Name: volume.Name})
		}
	}
	writable = slices.DeleteFunc(writable, func(disk Disk) bool {
		return slices.ContainsFunc(spec.Volumes, func(volume Volume) bool {
			return volume.Name == disk.Name && cmp.Or(volume.CloudInitNoCloud, volume.CloudInitConfigDrive) != nil
		})
	})
	for i, disk := range writable {
		if slices.ContainsFunc(spec.Volumes, func(volume Volume) bool {
			return volume.Name == disk.Name && cmp.Or(volume.ContainerDisk, volume.Ephemeral, volume.EmptyDisk, volume.HostDisk) != nil
		}) {
			disks, root = append(disks, disk.Name), root || i == 0
		}
	}
	return disks, root
}

func (t *VMTemplate) deepCopy() *VMTemplate {
	if t == nil {
		return nil
	}
	copied := &VMTemplate{}
	copied.Spec.Domain.Devices.Disks, copied.Spec.Volumes = slices.Clone(t.Spec.Domain.Devices.Disks), slices.Clone(t.Spec.Volumes)
	return copied
}
