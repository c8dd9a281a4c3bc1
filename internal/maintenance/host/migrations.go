package host

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/pkg/vmi"
)

// Migrations is what the infra cluster shows of live migrations.
type Migrations struct {
	// Unfinished has each VMI's migration that has not ended. KubeVirt allows only one.
	Unfinished map[types.NamespacedName]*kubevirtv1.VirtualMachineInstanceMigration
	// LastFailed has the VMIs whose newest finished migration has failed.
	LastFailed map[types.NamespacedName]bool
	// Unschedulable has the scheduler's message for each VMI whose target pod finds no host.
	Unschedulable map[types.NamespacedName]string
	// Err says why some of this could not be read. The rights for it are optional.
	Err error
}

// ListMigrations reads the migrations of a namespace, or with "" of all. It leaves Unschedulable empty.
func (c Clients) ListMigrations(ctx context.Context, namespace string) Migrations {
	var list kubevirtv1.VirtualMachineInstanceMigrationList
	if err := c.VMIs.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return Migrations{Err: fmt.Errorf("listing migrations: %w", err)}
	}
	return NewMigrations(list.Items)
}

// ReadMigrations is like ListMigrations, but also reads the target pods that wait for a host.
func (c Clients) ReadMigrations(ctx context.Context, namespace string) Migrations {
	m := c.ListMigrations(ctx, namespace)
	pods, err := c.Clientset.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: kubevirtv1.MigrationJobLabel, FieldSelector: "spec.nodeName="})
	if err != nil {
		m.Err = cmp.Or(m.Err, fmt.Errorf("listing the target pods of migrations: %w", err))
		return m
	}
	m.Unschedulable = map[types.NamespacedName]string{}
	for i := range pods.Items {
		pod := &pods.Items[i]
		key, isLauncher := LauncherOf(pod)
		for _, condition := range pod.Status.Conditions {
			if isLauncher && pod.DeletionTimestamp == nil && condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
				m.Unschedulable[key] = condition.Message
			}
		}
	}
	return m
}

// NewMigrations sorts migrations by their VMI.
func NewMigrations(migrations []kubevirtv1.VirtualMachineInstanceMigration) Migrations {
	m := Migrations{Unfinished: map[types.NamespacedName]*kubevirtv1.VirtualMachineInstanceMigration{}, LastFailed: map[types.NamespacedName]bool{}}
	newest := map[types.NamespacedName]time.Time{}
	for i := range migrations {
		migration := &migrations[i]
		key := types.NamespacedName{Namespace: migration.Namespace, Name: migration.Spec.VMIName}
		if !migration.IsFinal() {
			m.Unfinished[key] = migration
		} else if created := migration.CreationTimestamp.Time; !created.Before(newest[key]) {
			newest[key], m.LastFailed[key] = created, migration.Status.Phase == kubevirtv1.MigrationFailed
		}
	}
	return m
}

// MigratedFrom returns the source host of the VMI's last migration. It reads the VMI again, since vmi.VMI lacks that field.
func (c Clients) MigratedFrom(ctx context.Context, v *vmi.VMI) (string, error) {
	body, err := c.Clientset.Discovery().RESTClient().Get().AbsPath("apis", kubevirtv1.GroupVersion.Group, kubevirtv1.GroupVersion.Version).
		Namespace(v.Namespace).Resource("virtualmachineinstances").Name(v.Name).SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return "", fmt.Errorf("reading VMI %s/%s: %w", v.Namespace, v.Name, err)
	}
	var wire struct {
		Status struct {
			MigrationState struct {
				SourceNode string `json:"sourceNode"`
			} `json:"migrationState"`
		} `json:"status"`
	}
	err = json.Unmarshal(body, &wire)
	return wire.Status.MigrationState.SourceNode, err
}
