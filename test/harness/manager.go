package harness

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/evacuator/evacuator/test/lab/process"
)

const readyTimeout = time.Minute

// ManagerOptions says how to run the manager.
type ManagerOptions struct {
	Credentials
	// Flags come last, so they override the harness's own.
	Flags []string
	// LogFile is required. A restarted manager appends to it.
	LogFile string
}

// Manager is a running cmd/manager or cmd/hub. It has the methods of its process, such as Stop and Log.
type Manager struct {
	*process.Process
	// HealthAddress and MetricsAddress are on loopback, and stay the same over a restart.
	HealthAddress, MetricsAddress string

	command process.Options
}

// StartManager starts a manager and returns once it is ready.
func StartManager(ctx context.Context, opts ManagerOptions) (*Manager, error) {
	m, err := LaunchManager(ctx, opts)
	if err != nil {
		return nil, err
	}
	return m.readyOrKilled(ctx)
}

func (m *Manager) readyOrKilled(ctx context.Context) (*Manager, error) {
	if err := m.WaitReady(ctx); err != nil {
		m.Kill()
		return nil, err
	}
	return m, nil
}

// LaunchManager starts a manager and does not wait for it. The context bounds only the build.
func LaunchManager(ctx context.Context, opts ManagerOptions) (*Manager, error) {
	flags := []string{"--kubeconfig=" + string(opts.User), "--infra-kubeconfig=" + string(opts.Infra)}
	if opts.Management != "" {
		flags = append(flags, "--management-kubeconfig="+string(opts.Management), "--cluster-name="+opts.Cluster)
	}
	return launch(ctx, "manager", opts.LogFile, append(flags, opts.Flags...))
}

func launch(ctx context.Context, program, logFile string, flags []string) (*Manager, error) {
	path, err := Binary(ctx, program)
	if err != nil {
		return nil, err
	}
	m := &Manager{}
	if err := pickAddresses(ctx, &m.HealthAddress, &m.MetricsAddress); err != nil {
		return nil, err
	}
	m.command = process.Options{Path: path, LogFile: logFile, Args: append([]string{
		"--health-listen-address=" + m.HealthAddress,
		"--metrics-listen-address=" + m.MetricsAddress,
	}, flags...)}
	if m.Process, err = process.Start(m.command); err != nil {
		return nil, err
	}
	return m, nil
}

// Restart kills the manager if it runs, starts it again and waits until it is
// ready. Unless it has --leader-elect=false, it then waits for the old lease to expire.
func (m *Manager) Restart(ctx context.Context) error {
	m.Kill()
	restarted, err := process.Start(m.command)
	if err != nil {
		return err
	}
	m.Process = restarted
	return m.WaitReady(ctx)
}

// WaitReady returns once /readyz returns 200. An error quotes the end of the log.
func (m *Manager) WaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	return m.WaitUntil(ctx, func(ctx context.Context) error { return m.Probe(ctx, "/readyz") })
}

// Probe returns nil if "/healthz" or "/readyz" returns 200.
func (m *Manager) Probe(ctx context.Context, path string) error {
	_, err := get(ctx, "http://"+m.HealthAddress+path)
	return err
}

// Metrics returns what /metrics serves.
func (m *Manager) Metrics(ctx context.Context) (string, error) {
	return get(ctx, "http://"+m.MetricsAddress+"/metrics")
}

func get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s returned %s", url, response.Status)
	}
	return string(body), err
}

func pickAddresses(ctx context.Context, addresses ...*string) error {
	for _, address := range addresses {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return fmt.Errorf("finding a free port: %w", err)
		}
		defer func() { _ = listener.Close() }() // held to the end, so that none is picked twice
		*address = listener.Addr().String()
	}
	return nil
}
