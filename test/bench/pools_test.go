package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	clusterv1alpha1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

const (
	// Each pool runs appsPerPool Deployments, with one replica on each of its nodes but the first.
	poolSize, appsPerPool = 10, 11
	minNodeBytes          = 10_000
	poolLabel             = "machine"
	policyName            = "delete"
)

// pooledSite is a site under a policy, whose user cluster is made of equal pools.
type pooledSite struct {
	*site
	pools, records, volumes int
	// managedFields has for each kind what the API server gave the first object of it.
	managedFields map[string][]metav1.ManagedFieldsEntry
}

// newPooledSite gives VMIs to the first pools only. No others can be evacuated.
func newPooledSite(s *site, poolsWithVMIs int) *pooledSite {
	s.b.Helper()
	s.grow(poolsWithVMIs*poolSize, 0, 0)
	s.must(s.user.Create(s.b.Context(), &v1alpha1.EvacuationPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: policyName}, Spec: v1alpha1.EvacuationPolicySpec{Strategies: []v1alpha1.Strategy{v1alpha1.StrategyDelete}},
	}))
	p := &pooledSite{site: s, managedFields: map[string][]metav1.ManagedFieldsEntry{}}
	for _, object := range append(poolObjects(0), volumeObjects(0)...) {
		if kind := fmt.Sprintf("%T", object); p.managedFields[kind] == nil {
			if pod, isPod := object.(*corev1.Pod); isPod {
				pod.Spec.NodeName = "" // The scheduler's binding leaves no trace in the managedFields.
			}
			object.SetUID("")
			s.must(s.user.Create(s.b.Context(), object, client.DryRunAll))
			p.managedFields[kind] = object.GetManagedFields()
			if node, isNode := object.(*corev1.Node); isNode && node.Size() < minNodeBytes {
				s.b.Fatalf("a Node of %d bytes is not of real size", node.Size())
			}
		}
	}
	return p
}

// growTo writes straight to etcd, which is many times faster than the API server. It returns once that serves all of it.
func (p *pooledSite) growTo(nodes, finishedRecords int) {
	p.b.Helper()
	p.each(p.pools, nodes/poolSize, 2, func(ctx context.Context, pool int) error { return p.put(ctx, poolObjects(pool)...) })
	p.each(p.records, finishedRecords, 2, func(ctx context.Context, i int) error { return p.put(ctx, finishedRecord(i)) })
	p.pools, p.records = nodes/poolSize, finishedRecords
	for _, list := range []client.ObjectList{&corev1.NodeList{}, &corev1.PodList{}, &clusterv1alpha1.MachineList{}} {
		p.await("the API server to catch up", func(ctx context.Context) bool { return p.user.List(ctx, list, client.Limit(1)) == nil })
	}
}

func (p *pooledSite) growVolumesTo(volumes int) {
	p.b.Helper()
	p.each(p.volumes, volumes, 2, func(ctx context.Context, i int) error { return p.put(ctx, volumeObjects(i)...) })
	p.volumes = volumes
	p.await("the API server to serve the volumes", func(ctx context.Context) bool {
		var attachments storagev1.VolumeAttachmentList
		return p.user.List(ctx, &attachments) == nil && len(attachments.Items) == volumes
	})
}

func (p *pooledSite) put(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		kind, err := apiutil.GVKForObject(object, p.user.Scheme())
		object.GetObjectKind().SetGroupVersionKind(kind)
		object.SetManagedFields(p.managedFields[fmt.Sprintf("%T", object)])
		object.SetCreationTimestamp(metav1.Now())
		if object.GetUID() == "" {
			object.SetUID(uuid.NewUUID())
		}
		var stored bytes.Buffer
		if err := errors.Join(err, json.NewEncoder(&stored).Encode(object)); err != nil {
			return err
		}
		folder := strings.ToLower(kind.Kind) + "s"
		if kind.Kind == "Node" {
			folder = "minions"
		} else if strings.Contains(kind.Group, ".") && kind.Group != storagev1.GroupName {
			folder = kind.Group + "/" + folder
		}
		if err := p.userServer.Restore(ctx, strings.ReplaceAll(folder+"/"+object.GetNamespace()+"/"+object.GetName(), "//", "/"), stored.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) await(what string, done func(context.Context) bool) {
	s.b.Helper()
	for end := time.Now().Add(5 * time.Minute); !done(s.b.Context()); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			s.b.Fatalf("gave up waiting for %s", what)
		}
	}
}

func poolObjects(pool int) []client.Object {
	name := fmt.Sprintf("pool-%03d", pool)
	deployment := &clusterv1alpha1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name, UID: types.UID(name)}}
	deployment.Spec.Replicas, deployment.Spec.Selector.MatchLabels = new(int32(poolSize)), map[string]string{poolLabel: name}
	set := &clusterv1alpha1.MachineSet{ObjectMeta: metav1.ObjectMeta{
		Namespace: metav1.NamespaceSystem, Name: name + "-5d8f7c6b9", UID: types.UID(name + "-set"), Labels: map[string]string{poolLabel: name, templateHash: "5d8f7c6b9"},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(deployment, clusterv1alpha1.SchemeGroupVersion.WithKind("MachineDeployment"))},
	}}
	set.Spec.Replicas, set.Spec.Selector.MatchLabels = deployment.Spec.Replicas, set.Labels
	objects := []client.Object{deployment, set}
	for i := pool * poolSize; i < (pool+1)*poolSize; i++ {
		machine, node := realisticMachine(i, set), realisticNode(i)
		machine.Labels[poolLabel] = name
		// A kubelet reports up to 50 images, each by digest and by tag.
		for image := range 45 {
			repository := fmt.Sprintf("registry.example.com/platform/service-%d", image)
			node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{repository + "@sha256:" + strings.Repeat("5f", 32), repository + ":v1.20.3"}, SizeBytes: 1 << 26})
		}
		node.Status.Allocatable = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("8Gi"), corev1.ResourcePods: resource.MustParse("110")}
		objects = append(objects, machine, node)
	}
	for app := range appsPerPool {
		objects = append(objects, appObjects(fmt.Sprintf("%s-app-%d", name, app), pool)...)
	}
	return objects
}

func finishedRecord(i int) *v1alpha1.Evacuation {
	name, yesterday := fmt.Sprintf("former-%05d", i), time.Now().Add(-24*time.Hour)
	record := &v1alpha1.Evacuation{
		ObjectMeta: metav1.ObjectMeta{Name: name + "-1"},
		Spec: v1alpha1.EvacuationSpec{
			VMI: v1alpha1.Reference{Namespace: vmiNamespace, Name: name, UID: uuid.NewUUID()}, Host: hostName(i), StartedAt: v1alpha1.NewInstant(yesterday),
		},
		Status: v1alpha1.EvacuationStatus{Phase: v1alpha1.PhaseSucceeded, Outcome: v1alpha1.OutcomeDeleted, Strategy: v1alpha1.StrategyDelete, Policy: policyName},
	}
	for _, step := range []v1alpha1.StepName{v1alpha1.StepNotified, v1alpha1.StepCordoned, v1alpha1.StepDrained, v1alpha1.StepDeleted, v1alpha1.StepLeftHost, v1alpha1.StepFinished} {
		record.Status.Reach(step, yesterday)
	}
	return record
}
