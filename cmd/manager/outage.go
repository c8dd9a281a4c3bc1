package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// reportMissingRights tells the infra admin why nothing happens, while the controllers cannot start. The
// user cluster cannot be asked which VMIs are its own, so only those that say so themselves are annotated.
func reportMissingRights(ctx context.Context, config *rest.Config, namespace, clusterName string) error {
	ctx, cancel := context.WithTimeout(ctx, annotation.HeartbeatEvery)
	defer cancel()
	infra, err := vmi.NewClient(config)
	if err != nil {
		return err
	}
	var vmis vmi.List
	if err := infra.List(ctx, &vmis, client.InNamespace(namespace)); err != nil {
		return fmt.Errorf("listing VMIs: %w", err)
	}
	var errs []error
	for i := range vmis.Items {
		v := &vmis.Items[i]
		shown := annotation.Status(v)
		ours := v.LabelledFor(clusterName) || shown != nil && shown.ClusterName == clusterName
		if !ours || v.ForeignCluster(clusterName) != "" || !predicate.Asks(v) {
			continue
		}
		if wanted := annotation.Interrupted(v, clusterName, v1alpha1.ReasonRightsMissing, time.Now()); annotation.DueIn(shown, wanted) <= 0 {
			errs = append(errs, annotation.WriteStatus(ctx, infra, v, wanted))
		}
	}
	return errors.Join(errs...)
}
