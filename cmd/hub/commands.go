package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers/command"
	"github.com/evacuator/evacuator/internal/command/audit"
	"github.com/evacuator/evacuator/internal/command/cloudpubsub"
	"github.com/evacuator/evacuator/internal/command/intake"
	"github.com/evacuator/evacuator/internal/command/message"
)

const (
	standardOutput = "-"
	sweepEvery     = 10 * time.Minute
)

type commandFlags struct {
	enabled                       bool
	clusterID, keysFile, auditLog string
	subscription                  cloudpubsub.Subscription
	eventsPerMinute               int
}

func (f *commandFlags) bind(flags *flag.FlagSet) {
	flags.BoolVar(&f.enabled, "enable-commands", false, "Run Commands, and keep finished ones for --retention.")
	flags.StringVar(&f.clusterID, "cluster-id", "", "The `ID` by which messages and the audit trail name this infra cluster.")
	flags.StringVar(&f.auditLog, "command-audit-log", standardOutput, "The `file` to append the Commands' audit trail to. - is standard output.")
	flags.Var(&f.subscription, "command-subscription", "The Pub/Sub subscription to take signed messages from, by its full `name`: projects/PROJECT/subscriptions/NAME.")
	flags.StringVar(&f.keysFile, "command-keys-file", "", "The `file` with the senders' public keys and what each may do.")
	flags.IntVar(&f.eventsPerMinute, "command-events-per-minute", 60, "The `number` of events that each actor may send in a minute. Further messages wait.")
}

func (f *commandFlags) subscribes() bool { return f.subscription.String() != "" }

func (f *commandFlags) validate(shard labels.Selector) error {
	switch {
	case !f.enabled && (f.subscribes() || f.keysFile != ""):
		return errors.New("--command-subscription and --command-keys-file need --enable-commands")
	case !f.enabled:
		return nil
	case f.subscribes() && (f.keysFile == "" || f.clusterID == ""):
		return errors.New("--command-subscription needs --command-keys-file and --cluster-id")
	case !f.subscribes() && f.keysFile != "":
		return errors.New("--command-keys-file needs --command-subscription")
	case f.eventsPerMinute <= 0:
		return errors.New("--command-events-per-minute is not positive; use a number such as 60")
	}
	if err := message.CheckIdentifier(f.clusterID); err != nil && f.clusterID != "" {
		return fmt.Errorf("--cluster-id %w", err)
	}
	if _, err := f.auditWriter().Write(nil); err != nil {
		return fmt.Errorf("--command-audit-log cannot be written: %w", err)
	}
	if !f.subscribes() {
		return nil
	}
	if _, err := intake.LabelsFor(shard); err != nil {
		return fmt.Errorf("--watch-label-selector: %w", err)
	}
	if _, err := message.LoadKeyring(f.keysFile); err != nil {
		return fmt.Errorf("--command-keys-file: %w", err)
	}
	return nil
}

func (f *commandFlags) auditWriter() io.Writer {
	if f.auditLog == standardOutput {
		return os.Stdout
	}
	return audit.File(f.auditLog)
}

func (f *commandFlags) add(ctx context.Context, mgr manager.Manager, hub *options) error {
	if !f.enabled {
		return nil
	}
	if err := checkListable(ctx, mgr, &v1alpha1.CommandList{}, "--enable-commands", "Command", "config/rbac/hub/commands.yaml"); err != nil {
		return err
	}
	err := command.Add(ctx, mgr, command.Options{
		Shard: hub.selector, Paused: hub.Paused, DryRun: hub.DryRun, Retention: hub.Retention,
		AuditLog: f.auditWriter(), ClusterID: f.clusterID,
	})
	if err != nil || !f.subscribes() {
		return err
	}
	return f.addIntake(mgr, hub)
}

// addIntake receives messages on the leader only, since the rate limit is kept in memory.
func (f *commandFlags) addIntake(mgr manager.Manager, hub *options) error {
	shardLabels, labelsErr := intake.LabelsFor(hub.selector)
	live, err := client.New(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err := errors.Join(labelsErr, err); err != nil {
		return fmt.Errorf("preparing to take messages: %w", err)
	}
	trail := &audit.Trail{Out: f.auditWriter(), ClusterID: f.clusterID, Clock: clock.RealClock{}}
	in := &intake.Intake{
		Client: live, ClusterID: f.clusterID, KeysFile: f.keysFile, ReceiptNamespace: hub.leaseNamespace,
		Labels: shardLabels, EventsPerMinute: f.eventsPerMinute, Trail: trail, Clock: clock.RealClock{},
	}
	log := mgr.GetLogger().WithName("intake")
	return errors.Join(
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			f.subscription.Receive(ctx, log, in.Handle)
			return nil
		})),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				if err := in.SweepReceipts(ctx); err != nil && ctx.Err() == nil {
					log.Error(err, "Cannot delete old receipts")
				}
			}, sweepEvery)
			return nil
		})),
	)
}
