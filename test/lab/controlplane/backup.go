package controlplane

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
)

const backupDir = "etcd-backup"

// BackUp copies etcd's data, and replaces an earlier backup. It stops etcd meanwhile, and the API server waits for that.
func (c *Cluster) BackUp(ctx context.Context) error {
	return c.copyWhileEtcdIsDown(ctx, etcdDataDir, backupDir)
}

// RestoreBackup takes the cluster back to the last BackUp. Resource versions go back with it, as after a
// restore that does not bump etcd's revision. It restarts the API server and the controllers, as an admin must.
func (c *Cluster) RestoreBackup(ctx context.Context) error {
	if _, err := os.Stat(c.path(backupDir)); err != nil {
		return fmt.Errorf("the cluster has no backup: %w", err)
	}
	c.StopAPIServer()
	controllers := c.stopControllers()
	if err := c.copyWhileEtcdIsDown(ctx, backupDir, etcdDataDir); err != nil {
		return err
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	return c.runAgain(controllers)
}

// RestartControllers restarts every program but etcd and the API server, and does not wait until they work.
func (c *Cluster) RestartControllers() error { return c.runAgain(c.stopControllers()) }

// stopControllers returns the arguments of each program that it has stopped.
func (c *Cluster) stopControllers() map[string][]string {
	c.mu.Lock()
	controllers := maps.Clone(c.args)
	c.mu.Unlock()
	delete(controllers, etcd)
	delete(controllers, apiServer)
	c.kill(slices.Collect(maps.Keys(controllers))...)
	return controllers
}

func (c *Cluster) runAgain(programs map[string][]string) error {
	for program, args := range programs {
		if _, err := c.Run(program, args...); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) copyWhileEtcdIsDown(ctx context.Context, from, to string) error {
	c.kill(etcd)
	if err := errors.Join(os.RemoveAll(c.path(to)), os.Mkdir(c.path(to), 0o700), os.CopyFS(c.path(to), os.DirFS(c.path(from)))); err != nil {
		return fmt.Errorf("copying etcd's data: %w", err)
	}
	p, err := c.Run(etcd, c.etcdFlags()...)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return p.WaitUntil(ctx, func(ctx context.Context) error {
		return c.callEtcd(ctx, "range", map[string][]byte{"key": []byte("any")})
	})
}
