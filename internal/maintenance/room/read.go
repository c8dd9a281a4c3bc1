package room

import (
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/pager"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const vmisPerPage = 500

// VMI adds to vmi.VMI the fields that say where a VM may go.
type VMI struct {
	vmi.VMI
	// NodeSelector is spec.nodeSelector.
	NodeSelector map[string]string
	// CPUModel is spec.domain.cpu.model.
	CPUModel string
}

func (v *VMI) hostModel() bool { return v.CPUModel == kubevirtv1.CPUModeHostModel }

// UnmarshalJSON implements json.Unmarshaler. As with vmi.VMI, one odd VMI does not fail a whole list.
func (v *VMI) UnmarshalJSON(data []byte) error {
	var wire struct {
		Spec struct {
			NodeSelector map[string]string `json:"nodeSelector"`
			Domain       struct {
				CPU struct {
					Model string `json:"model"`
				} `json:"cpu"`
			} `json:"domain"`
		} `json:"spec"`
	}
	_ = json.Unmarshal(data, &wire) // A field of the wrong type stays empty.
	v.NodeSelector, v.CPUModel = wire.Spec.NodeSelector, wire.Spec.Domain.CPU.Model
	return v.VMI.UnmarshalJSON(data)
}

// Scope says which VMs a Cluster can move. The zero value is all of them.
type Scope struct{ Namespace, Host string }

// Read lists all hosts and pods of the infra cluster, and the VMIs in the scope.
func Read(ctx context.Context, infra kubernetes.Interface, scope Scope, options Options) (*Cluster, error) {
	hosts, err := infra.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing hosts: %w", err)
	}
	vmis, err := listVMIs(ctx, infra, scope)
	if err != nil {
		return nil, fmt.Errorf("listing VMIs: %w", err)
	}
	b := newBuilder(hosts.Items, vmis, options)
	b.movers, err = host.ReadMovers(ctx, infra, options.DefaultStrategy, func(yield func(*vmi.VMI) bool) {
		for i := range vmis {
			if !yield(&vmis[i].VMI) {
				return
			}
		}
	})
	if err != nil {
		return nil, err
	}
	pods := pager.New(func(ctx context.Context, page metav1.ListOptions) (runtime.Object, error) {
		return infra.CoreV1().Pods("").List(ctx, page)
	})
	err = pods.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(pod runtime.Object) error {
		b.add(pod.(*corev1.Pod))
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	return b.finish(), nil
}

// listVMIs decodes the pages itself, because a client's scheme has only one Go type for a kind.
func listVMIs(ctx context.Context, infra kubernetes.Interface, scope Scope) ([]VMI, error) {
	var vmis []VMI
	for next := ""; ; {
		request := infra.Discovery().RESTClient().Get().AbsPath("apis", kubevirtv1.GroupVersion.Group, kubevirtv1.GroupVersion.Version).
			NamespaceIfScoped(scope.Namespace, scope.Namespace != "").Resource("virtualmachineinstances").
			SetHeader("Accept", runtime.ContentTypeJSON).Param("limit", strconv.Itoa(vmisPerPage)).Param("continue", next)
		if scope.Host != "" {
			request.Param("labelSelector", kubevirtv1.NodeNameLabel+"="+scope.Host)
		}
		result := request.Do(ctx)
		if err := result.Error(); err != nil {
			return nil, err
		}
		body, _ := result.Raw() // Its error is the one above.
		var page struct {
			Metadata metav1.ListMeta `json:"metadata"`
			Items    []VMI           `json:"items"`
		}
		if err := json.Unmarshal(body, &page); err != nil {
			return nil, err
		}
		if vmis, next = append(vmis, page.Items...), page.Metadata.Continue; next == "" {
			return vmis, nil
		}
	}
}
