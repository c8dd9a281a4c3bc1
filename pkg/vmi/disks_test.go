package vmi_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestWipedByRestart(t *testing.T) {
	const (
		persistent = "{name: data, dataVolume: {name: worker}}"
		image      = "{name: image, containerDisk: {image: ubuntu}}"
	)
	for name, test := range map[string]struct {
		disks, volumes string
		wiped          []string
		root           bool
	}{
		"a persistent root":    {disks: "{name: data}, {name: init}", volumes: persistent + ", {name: init, cloudInitNoCloud: {}}"},
		"a containerDisk root": {disks: "{name: image}, {name: data}", volumes: persistent + ", " + image, wiped: []string{"image"}, root: true},
		"an ephemeral root":    {disks: "{name: os}", volumes: "{name: os, ephemeral: {persistentVolumeClaim: {claimName: base}}}", wiped: []string{"os"}, root: true},
		"a root on the host":   {disks: "{name: os}", volumes: "{name: os, hostDisk: {path: /vms/os.img}}", wiped: []string{"os"}, root: true},
		"a scratch disk":       {disks: "{name: data}, {name: tmp}", volumes: persistent + ", {name: tmp, emptyDisk: {capacity: 1Gi}}", wiped: []string{"tmp"}},
		"the boot order decides which is the root": {
			disks: "{name: data}, {name: image, bootOrder: 1}", volumes: persistent + ", " + image, wiped: []string{"image"}, root: true,
		},
		"cloud-init is never the root": {
			disks: "{name: init}, {name: image}", volumes: image + ", {name: init, cloudInitNoCloud: {}}", wiped: []string{"image"}, root: true,
		},
		"a CD-ROM holds no data":     {disks: "{name: image, bootOrder: 1, cdrom: {}}, {name: data}", volumes: persistent + ", " + image},
		"volumes that have no disks": {volumes: image + ", " + persistent, wiped: []string{"image"}, root: true},
		"no volumes":                 {},
	} {
		t.Run(name, func(t *testing.T) {
			g, vm := NewWithT(t), &vmi.VM{}
			g.Expect(yaml.Unmarshal([]byte("spec: {template: {spec: {domain: {devices: {disks: ["+test.disks+"]}}, volumes: ["+test.volumes+"]}}}"), vm)).To(Succeed())
			wiped, root := vm.DeepCopyObject().(*vmi.VM).WipedByRestart()
			g.Expect(wiped).To(Equal(test.wiped))
			g.Expect(root).To(Equal(test.root))
		})
	}
}
