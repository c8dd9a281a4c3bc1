package night

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// The HostMaintenance of ByMaintenance.
const (
	Name           = "kernel"
	MaxUnavailable = 2
)

//go:embed reboot.sh
var rebootScript []byte

// Shell runs commands as the infra admin, in the lab's directory, and counts them.
type Shell struct {
	*Site
	// Terminal shows each command and its output.
	Terminal io.Writer

	commands int
}

// Run runs a command line that needs no quoting.
func (s *Shell) Run(ctx context.Context, line string) error {
	_, _ = fmt.Fprintf(s.Terminal, "$ %s\n", line)
	return s.run(ctx, line, s.Terminal)
}

// Output is Run, but returns the standard output instead of showing it.
func (s *Shell) Output(ctx context.Context, line string) ([]byte, error) {
	var output bytes.Buffer
	err := s.run(ctx, line, &output)
	return output.Bytes(), err
}

func (s *Shell) run(ctx context.Context, line string, output io.Writer) error {
	cmd, err := s.Admin.Typed(ctx, line)
	if err != nil {
		return err
	}
	s.commands++
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Lab.Dir, output, s.Terminal
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", line, err)
	}
	return nil
}

// Method is a way to reboot every host. It returns when the last one is back in service.
type Method func(context.Context, *Shell) error

// RebootJob returns the manifest of a Job that reboots the host on which it runs.
func RebootJob() string {
	return fmt.Sprintf(`apiVersion: batch/v1
kind: Job
metadata: {name: reboot, namespace: %s}
spec:
  template:
    metadata: {annotations: {%s: %s}}
    spec:
      restartPolicy: Never
      containers: [{name: reboot, image: %q}]
`, JobNamespace, knob.RebootsHost, RebootTime, fixture.AppImage)
}

// ByMaintenance has the hub do it.
func ByMaintenance(ctx context.Context, shell *Shell) error {
	if err := os.WriteFile(filepath.Join(shell.Lab.Dir, "reboot.yaml"), []byte(RebootJob()), 0o600); err != nil {
		return err
	}
	return shell.Run(ctx, fmt.Sprintf("kubectl evacuator maintain -l rack=%s --name %s --max-unavailable %d --job reboot.yaml --done-when Rebooted", rack, Name, MaxUnavailable))
}

// ByLoop takes one host after another, as an admin's shell loop does.
func ByLoop(ctx context.Context, shell *Shell) error {
	if err := os.WriteFile(filepath.Join(shell.Lab.Dir, "reboot.sh"), rebootScript, 0o600); err != nil {
		return err
	}
	hosts, err := shell.Output(ctx, "kubectl get nodes -l rack="+rack+" -o jsonpath={.items[*].metadata.name}")
	if err != nil {
		return err
	}
	for host := range strings.FieldsSeq(string(hosts)) {
		for _, line := range []string{"kubectl evacuator drain " + host, fmt.Sprint("sh reboot.sh ", host, " ", RebootTime), "kubectl uncordon " + host} {
			if err := shell.Run(ctx, line); err != nil {
				return err
			}
		}
	}
	return nil
}
