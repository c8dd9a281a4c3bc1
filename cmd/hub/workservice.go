package main

import (
	"errors"
	"flag"
	"fmt"

	"github.com/go-logr/logr"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/evacuator/evacuator/internal/delivery"
	"github.com/evacuator/evacuator/internal/delivery/auth"
	"github.com/evacuator/evacuator/internal/process/daemon"
)

type workServiceFlags struct {
	address string
	files   auth.Files
}

func (f *workServiceFlags) bind(flags *flag.FlagSet) {
	flags.StringVar(&f.address, "work-listen-address", daemon.Off, "The `address` at which to serve ManifestWorks to work agents, such as :8090. 0 turns it off.")
	flags.StringVar(&f.files.Cert, "work-tls-cert-file", "", "The work service's certificate `file`, in PEM. Required with --work-listen-address.")
	flags.StringVar(&f.files.Key, "work-tls-key-file", "", "The `file` with that certificate's key.")
	flags.StringVar(&f.files.ClientCA, "work-client-ca-file", "", "The CA `file` for agents' client certificates. Without it, agents need tokens.")
}

func (f *workServiceFlags) validate() error {
	if err := daemon.CheckAddress("--work-listen-address", f.address); err != nil {
		return err
	}
	switch {
	case f.address == daemon.Off && f.files != auth.Files{}:
		return errors.New("work service: it has keys but no address; set --work-listen-address, or drop the other --work flags")
	case f.address == daemon.Off:
		return nil
	case f.files.Cert == "" || f.files.Key == "":
		return errors.New("work service: it speaks only TLS; set --work-tls-cert-file and --work-tls-key-file")
	}
	if _, err := auth.LoadKeys(f.files, logr.Discard()); err != nil {
		return fmt.Errorf("work service: %w; check --work-tls-cert-file, --work-tls-key-file and --work-client-ca-file", err)
	}
	return nil
}

// add serves every namespace whatever the hub's shard, since a work has no shard of its own.
func (f *workServiceFlags) add(mgr manager.Manager) error {
	if f.address == daemon.Off {
		return nil
	}
	service, err := delivery.New(mgr.GetConfig(), delivery.Options{
		Address: f.address, Files: f.files, Registry: ctrlmetrics.Registry, Clock: clock.RealClock{}, Log: mgr.GetLogger().WithName("work-service"),
	})
	if err != nil {
		return fmt.Errorf("work service: %w", err)
	}
	return mgr.Add(service)
}
