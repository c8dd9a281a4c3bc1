// Command baseline is what the benchmarks compare with: the simplest controller that does the job.
// It caches whole VMIs, and gets and deletes the Machine of each marked one.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"

	"github.com/go-logr/logr"
	clusterv1alpha1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	kubevirtv1 "kubevirt.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func main() {
	flags := flag.NewFlagSet("baseline", flag.ExitOnError)
	user, infra := flags.String("kubeconfig", "", "the user cluster"), flags.String("infra-kubeconfig", "", "the infra cluster")
	namespace := flags.String("infra-namespace", "", "the namespace of the VMIs")
	_ = flags.Parse(os.Args[1:])
	ctrl.SetLogger(logr.Discard())
	if err := run(*user, *infra, *namespace); err != nil {
		log.Fatal(err)
	}
}

func run(userKubeconfig, infraKubeconfig, namespace string) error {
	user, userErr := newManager(userKubeconfig, metav1.NamespaceSystem, clusterv1alpha1.AddToScheme)
	infra, infraErr := newManager(infraKubeconfig, namespace, kubevirtv1.AddToScheme)
	if err := errors.Join(userErr, infraErr); err != nil {
		return err
	}
	marked := predicate.NewPredicateFuncs(func(object client.Object) bool {
		return object.(*kubevirtv1.VirtualMachineInstance).Status.EvacuationNodeName != ""
	})
	err := ctrl.NewControllerManagedBy(infra).For(&kubevirtv1.VirtualMachineInstance{}, builder.WithPredicates(marked)).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			machine := &clusterv1alpha1.Machine{}
			err := user.GetClient().Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: request.Name}, machine)
			if err == nil && machine.DeletionTimestamp == nil {
				err = user.GetClient().Delete(ctx, machine)
			}
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}))
	if err := errors.Join(err, user.Add(infra)); err != nil {
		return err
	}
	return user.Start(ctrl.SetupSignalHandler())
}

func newManager(kubeconfig, namespace string, addToScheme func(*runtime.Scheme) error) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err := errors.Join(err, addToScheme(scheme)); err != nil {
		return nil, err
	}
	config.QPS = -1 // as controller-runtime's own loader sets it
	return ctrl.NewManager(config, ctrl.Options{
		Scheme:  scheme,
		Metrics: server.Options{BindAddress: "0"},
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
	})
}
