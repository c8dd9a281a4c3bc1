// Package send is `kubectl evacuator send`.
package send

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/evacuator/evacuator/internal/command/cloudpubsub"
	"github.com/evacuator/evacuator/internal/command/message"
	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

const publishTimeout = 30 * time.Second

type options struct {
	topic                       cloudpubsub.Topic
	keyFile                     string
	actor, clusterID, requestID string
	namespace                   string
	expiresIn, eventTimeout     time.Duration
	force, dryRun               bool
	format                      output.Format
}

// NewCommand returns the command.
func NewCommand(env *cli.Env) *cobra.Command {
	var opts options
	cmd := &cobra.Command{
		Use:   "send ACTION TARGET [ACTION TARGET]...",
		Short: "Sign a list of actions and publish it for a hub",
		Long: `Sign one message and publish it to a Google Cloud Pub/Sub topic. The hub of the
named cluster runs its events in order. This command has no access to the
cluster, so it cannot report their results. Look for those in the hub's Commands
or in its audit trail.

ACTION is migrate, evacuate, start, stop, restart or reconcile. TARGET is a VM's
name, KIND/NAME or NAMESPACE/KIND/NAME, where KIND is vm, helmrelease (hr) or
kustomization (ks). -n gives the namespace of targets that name none.

It signs in to Google with Application Default Credentials. To use an emulator
instead, set PUBSUB_EMULATOR_HOST.`,
		Example: `  # Move one VM, and then restart another
  kubectl evacuator send migrate db-1 restart bastion -n cluster-shop \
    --topic projects/ops/topics/commands --cluster-id eu-1 --actor tickets --key tickets.pem`,
		ValidArgsFunction: complete,
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.namespace = env.Namespace()
			return run(cmd.Context(), env, &opts, args)
		},
	}
	flags := cmd.Flags()
	flags.Func("topic", "The topic's full `name`, projects/PROJECT/topics/NAME", opts.topic.Set)
	flags.StringVar(&opts.keyFile, "key", "", "The `file` with the private key, in PEM")
	flags.StringVar(&opts.actor, "actor", "", "The `name` under which the hub knows that key")
	flags.StringVar(&opts.clusterID, "cluster-id", "", "The hub's cluster `ID`")
	flags.StringVar(&opts.requestID, "request-id", "", "An `ID` that the hub runs only once, such as a ticket's number (default: random)")
	opts.expiresIn = time.Hour
	cli.DurationVar(flags, &opts.expiresIn, "expires-in", "How long all events together may take, up to 24h")
	cli.DurationVar(flags, &opts.eventTimeout, "event-timeout", "How long one event may take before the next one starts (default: until the message expires)")
	flags.BoolVar(&opts.force, "force", false, "Allow stop and restart on a VM that is a cluster's node, and make reconcile force a Helm release")
	flags.BoolVar(&opts.dryRun, "dry-run", false, "Print the signed message instead of publishing it")
	cli.AddOutput(cmd, &opts.format)
	return cmd
}

func run(ctx context.Context, env *cli.Env, opts *options, args []string) error {
	report, signed, err := prepare(opts, args, time.Now())
	if err != nil {
		return &exit.Error{Code: exit.Usage, Err: err}
	}
	if opts.dryRun {
		report.Signed = string(signed)
		return env.Out.Report(opts.format, report)
	}
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	if report.MessageID, err = opts.topic.Publish(ctx, signed); err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("Pub/Sub did not respond within %s", publishTimeout)
		}
		return fmt.Errorf("publishing to %s: %w. To try again with no risk of running it twice, pass --request-id %s", &opts.topic, err, report.RequestID)
	}
	return env.Out.Report(opts.format, report)
}

// prepare checks the command line and signs the message. It publishes nothing.
func prepare(opts *options, args []string, now time.Time) (*Report, []byte, error) {
	events, err := parseEvents(args, opts)
	if err != nil {
		return nil, nil, err
	}
	if err := opts.check(); err != nil {
		return nil, nil, err
	}
	key, err := loadKey(opts.keyFile)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot use the file that --key names: %w", err)
	}
	m := &message.Message{
		Version: message.Version, RequestID: opts.requestID, Actor: opts.actor, ClusterID: opts.clusterID,
		ExpiresAt: now.Add(opts.expiresIn).UTC().Truncate(time.Second), Events: events,
	}
	if m.RequestID == "" {
		m.RequestID = string(uuid.NewUUID())
	}
	signed, err := message.Sign(m, key)
	return &Report{Message: m, KeyFingerprint: message.Fingerprint(key.Public())}, signed, err
}

func (o *options) check() error {
	var missing []string
	for _, flag := range [][2]string{{"--topic", o.topic.String()}, {"--cluster-id", o.clusterID}, {"--actor", o.actor}, {"--key", o.keyFile}} {
		if flag[1] == "" && (flag[0] != "--topic" || !o.dryRun) {
			missing = append(missing, flag[0])
		}
	}
	switch {
	case len(missing) > 0:
		return fmt.Errorf("give %s", strings.Join(missing, ", "))
	case o.expiresIn < time.Second || o.expiresIn > message.MaxLifetime:
		return errors.New("--expires-in must be from 1s to 24h")
	case o.eventTimeout != 0 && (o.eventTimeout < time.Second || o.eventTimeout > message.MaxLifetime):
		return errors.New("--event-timeout must be from 1s to 24h")
	default:
		return nil
	}
}

func loadKey(path string) (crypto.Signer, error) {
	data, err := os.ReadFile(path) //nolint:gosec // The path is the user's own flag.
	if pathErr, found := errors.AsType[*fs.PathError](err); found {
		// Leave the path out: it may be the key itself, given by mistake.
		err = pathErr.Err
	}
	if err != nil {
		return nil, err
	}
	return message.ParsePrivateKey(data)
}
