package kubevirt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	subresourcesGroup = "subresources.kubevirt.io"
	subresourcesPath  = "/apis/" + subresourcesGroup + "/v1"

	vmResource     = "virtualmachines"
	vmiResource    = "virtualmachineinstances"
	evacuateCancel = "evacuate/cancel"

	drainTaint = "kubevirt.io/drain"
)

type cancelOptions struct {
	EvacuationNodeName string   `json:"evacuationNodeName"`
	DryRun             []string `json:"dryRun"`
}

func (s *simulation) serveSubresources(mux *http.ServeMux) {
	discovery := metav1.APIResourceList{
		TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
		GroupVersion: subresourcesGroup + "/v1",
	}
	mux.HandleFunc("GET "+subresourcesPath, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, &discovery) })
	serve := func(resource, subresource string, success int, handle func(*http.Request, client.ObjectKey) error) {
		discovery.APIResources = append(discovery.APIResources, metav1.APIResource{Name: resource + "/" + subresource, Namespaced: true})
		pattern := fmt.Sprintf("PUT %s/namespaces/{namespace}/%s/{name}/%s", subresourcesPath, resource, subresource)
		mux.HandleFunc(pattern, func(w http.ResponseWriter, req *http.Request) {
			key := client.ObjectKey{Namespace: req.PathValue("namespace"), Name: req.PathValue("name")}
			err := s.authorize(req, resource, subresource, key)
			if err == nil {
				err = handle(req, key)
			}
			if err != nil {
				writeError(w, err)
				return
			}
			w.WriteHeader(success)
		})
	}
	serve(vmResource, "start", http.StatusAccepted, s.servePower(start))
	serve(vmResource, "stop", http.StatusAccepted, s.servePower(stop))
	serve(vmResource, "restart", http.StatusAccepted, s.servePower(restart))
	if s.NoEvacuateCancel {
		return
	}
	for _, resource := range []string{vmResource, vmiResource} {
		serve(resource, evacuateCancel, http.StatusOK, func(req *http.Request, key client.ObjectKey) error { return s.serveCancel(req, resource, key) })
	}
}

func (s *simulation) serveCancel(req *http.Request, resource string, key client.ObjectKey) error {
	ctx := req.Context()
	var opts cancelOptions
	if err := json.NewDecoder(req.Body).Decode(&opts); err != nil {
		return apierrors.NewBadRequest("malformed body: " + err.Error())
	}
	if resource == vmResource {
		if err := s.Get(ctx, key, &kubevirtv1.VirtualMachine{}); err != nil {
			return err
		}
	}
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return s.clearMark(ctx, key, opts) })
	if resource == vmResource && apierrors.IsNotFound(err) {
		return apierrors.NewConflict(kubevirtv1.Resource(resource), key.Name, errors.New("the VM has no VMI"))
	}
	return err
}

// authorize checks the right to evacuate/cancel. The API server has already checked the right to
// "evacuate", which is how it reads the path, so a caller needs both.
func (s *simulation) authorize(req *http.Request, resource, subresource string, key client.ObjectKey) error {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   req.Header.Get("X-Remote-User"),
		Groups: req.Header.Values("X-Remote-Group"),
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "update", Group: subresourcesGroup, Resource: resource, Subresource: subresource,
			Namespace: key.Namespace, Name: key.Name,
		},
	}}
	if err := s.Create(req.Context(), review); err != nil || review.Status.Allowed {
		return err
	}
	return apierrors.NewUnauthorized(fmt.Sprintf("user %q cannot update %s", review.Spec.User, subresource))
}

// clearMark aborts no migration, not even one that the mark has caused, and a drain that goes on will
// mark the VMI again.
func (s *simulation) clearMark(ctx context.Context, key client.ObjectKey, opts cancelOptions) error {
	var vmi kubevirtv1.VirtualMachineInstance
	if err := s.Get(ctx, key, &vmi); err != nil {
		return err
	}
	var host corev1.Node
	if err := s.Get(ctx, client.ObjectKey{Name: cmp.Or(vmi.Status.EvacuationNodeName, vmi.Status.NodeName)}, &host); err != nil {
		return apierrors.NewInternalError(err) // so a mark that names a deleted host cannot be cleared
	}
	drained := &corev1.Taint{Key: drainTaint, Effect: corev1.TaintEffectNoSchedule}
	switch {
	case slices.ContainsFunc(host.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(drained) }):
		return apierrors.NewBadRequest(fmt.Sprintf("node %s has the taint %s", host.Name, drained.ToString()))
	case !vmi.IsMarkedForEviction():
		return nil
	case opts.EvacuationNodeName != vmi.Status.EvacuationNodeName:
		return apierrors.NewInternalError(fmt.Errorf("the VMI is marked for %q, not %q", vmi.Status.EvacuationNodeName, opts.EvacuationNodeName))
	case len(opts.DryRun) > 0:
		return nil
	}
	return s.Change(ctx, &vmi, func() { vmi.Status.EvacuationNodeName = "" })
}

func writeError(w http.ResponseWriter, err error) {
	statusErr, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		statusErr = apierrors.NewInternalError(err)
	}
	status := statusErr.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	writeJSON(w, int(status.Code), &status)
}

func writeJSON(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // fails only if the caller has gone
}
