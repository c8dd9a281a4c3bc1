// Package controlplane runs one real Kubernetes control plane as child
// processes on loopback: etcd and kube-apiserver, and on request
// kube-controller-manager and kube-scheduler.
package controlplane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/test/lab/crds"
	"github.com/evacuator/evacuator/test/lab/process"
)

const (
	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"

	// startTimeout is generous because a busy CI machine starts many control planes at once.
	startTimeout = 2 * time.Minute
)

// Options configures a control plane.
type Options struct {
	// Name names the cluster and the context in its kubeconfig.
	Name string
	// Dir is this cluster's own directory, where its logs and kubeconfig stay
	// after Stop. The default is a temporary one, which Stop removes.
	Dir string
	// Controllers also runs kube-controller-manager and kube-scheduler.
	Controllers bool
	// Quotas adds the ResourceQuota controller to those, without which a quota has no effect.
	Quotas bool
	// CRDs are installed before the controllers start. The garbage collector
	// takes up to 30 seconds to notice one that is installed later.
	CRDs []*apiextensionsv1.CustomResourceDefinition
}

// Cluster is a running control plane.
type Cluster struct {
	// Config is the admin's, without client-side throttling.
	Config *rest.Config
	// Kubeconfig is the path of the admin's kubeconfig.
	Kubeconfig string

	dir             string
	temporaryDir    bool
	withControllers bool

	etcdPort, etcdPeerPort, apiServerPort int

	mu      sync.Mutex
	running map[string]*process.Process // by program
	args    map[string][]string         // of each program that has run
}

// Start returns once the control plane serves. The context bounds only the
// start: the cluster runs until Stop, or until this process ends.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	opts.Name = cmp.Or(opts.Name, "lab")
	c := &Cluster{withControllers: opts.Controllers, running: map[string]*process.Process{}, args: map[string][]string{}}
	if err := c.start(ctx, opts); err != nil {
		c.Stop()
		return nil, fmt.Errorf("starting control plane %s: %w", opts.Name, err)
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, opts Options) error {
	// Build the programs first. That can take minutes, in which another process could take the chosen
	// ports.
	for _, program := range []string{etcd, apiServer} {
		if _, err := Program(program); err != nil {
			return err
		}
	}
	if err := c.makeDir(opts); err != nil {
		return err
	}
	if err := pickPorts(ctx, &c.etcdPort, &c.etcdPeerPort, &c.apiServerPort); err != nil {
		return err
	}
	if _, err := c.Run(etcd, c.etcdFlags()...); err != nil {
		return err
	}
	if err := c.writeCredentials(opts.Name); err != nil {
		return err
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	if err := crds.Install(ctx, c.Config, opts.CRDs...); err != nil {
		return err
	}
	if !opts.Controllers {
		return nil
	}
	if _, err := c.Run(scheduler, c.clientFlags()...); err != nil {
		return err
	}
	// No pod is admitted until the controller manager has made its service account.
	return c.runUntilServed(ctx, controllerManager, c.controllerManagerFlags(opts), "/api/v1/namespaces/default/serviceaccounts/default")
}

func (c *Cluster) makeDir(opts Options) (err error) {
	if opts.Dir == "" {
		c.temporaryDir = true
		c.dir, err = os.MkdirTemp("", "evacuator-"+opts.Name+"-")
		return err
	}
	if c.dir, err = filepath.Abs(opts.Dir); err != nil {
		return err
	}
	// A killed run leaves its data behind.
	return errors.Join(os.RemoveAll(c.path(etcdDataDir)), os.MkdirAll(c.dir, 0o700))
}

// Run starts one of the lab's programs as a part of this cluster: it logs into
// the cluster's directory and ends with Stop.
func (c *Cluster) Run(program string, args ...string) (*process.Process, error) {
	path, err := Program(program)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running[program] != nil {
		return nil, fmt.Errorf("%s is running already", program)
	}
	p, err := process.Start(process.Options{
		Path:    path,
		Args:    args,
		Env:     []string{"GOGC=200"}, // CPU is scarcer than memory
		LogFile: c.path(program + ".log"),
	})
	if err != nil {
		return nil, err
	}
	c.running[program], c.args[program] = p, args
	return p, nil
}

// runUntilServed runs a program and waits until the API server serves each path.
func (c *Cluster) runUntilServed(ctx context.Context, program string, args []string, paths ...string) error {
	core, err := corev1client.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	p, err := c.Run(program, args...)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return p.WaitUntil(ctx, func(ctx context.Context) error {
		for _, path := range paths {
			if err := core.RESTClient().Get().AbsPath(path).MaxRetries(0).Do(ctx).Error(); err != nil {
				return err
			}
		}
		return nil
	})
}

// StartAPIServer brings the API server back after StopAPIServer, with the same port and data.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	return c.runUntilServed(ctx, apiServer, c.apiServerFlags(),
		"/readyz", "/api/v1/namespaces/kube-system", "/api/v1/namespaces/default")
}

// StopAPIServer kills the API server, as a crash would. Everything else keeps running.
func (c *Cluster) StopAPIServer() { c.kill(apiServer) }

func (c *Cluster) kill(programs ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, program := range programs {
		if p := c.running[program]; p != nil {
			p.Kill()
			delete(c.running, program)
		}
	}
}

// Stop ends every process and discards the cluster's data. It may be called twice.
func (c *Cluster) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.running {
		p.Kill() // a graceful end takes seconds and would save nothing
	}
	clear(c.running)

	if c.temporaryDir {
		_ = os.RemoveAll(c.dir)
	} else if c.dir != "" {
		_ = errors.Join(os.RemoveAll(c.path(etcdDataDir)), os.RemoveAll(c.path(backupDir)))
	}
}

// Kubectl returns a command that runs the real kubectl as the admin. If kubectl
// cannot be had, running the command says why.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) *exec.Cmd {
	path, err := Program("kubectl")
	cmd := process.Command(ctx, path, args...)
	if err != nil {
		cmd.Err = err
	}
	// Not flags, which kubectl refuses in front of a plugin's name.
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("kubectl-cache"))
	return cmd
}

func (c *Cluster) path(file string) string { return filepath.Join(c.dir, file) }
