package main

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/evacuator/evacuator/internal/process/preflight"
)

// checkListable names a missing CRD or right, which would otherwise show only as a cache that never syncs.
func checkListable(ctx context.Context, mgr manager.Manager, list client.ObjectList, feature, kind, role string) error {
	switch err := mgr.GetAPIReader().List(ctx, list, client.Limit(1)); {
	case meta.IsNoMatchError(err):
		return &preflight.Mistake{Cluster: "infra", Cause: feature + " needs the " + kind + " CRD", Fix: "apply config/crd/hub"}
	case apierrors.IsForbidden(err):
		return &preflight.Mistake{Cluster: "infra", Cause: "this identity may not list " + kind + "s", Fix: "apply " + role}
	default:
		return nil
	}
}
