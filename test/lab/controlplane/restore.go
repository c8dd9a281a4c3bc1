package controlplane

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Restore puts an object's JSON straight into etcd, as a backup would. So it keeps its UID,
// creation time and status, and passes no validation. The key is what follows /registry/.
func (c *Cluster) Restore(ctx context.Context, key string, object []byte) error {
	if err := c.callEtcd(ctx, "put", map[string][]byte{"key": []byte("/registry/" + key), "value": object}); err != nil {
		return fmt.Errorf("restoring %s: %w", key, err)
	}
	return nil
}

func (c *Cluster) callEtcd(ctx context.Context, method string, fields map[string][]byte) error {
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, loopbackURL("http", c.etcdPort)+"/v3/kv/"+method, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("etcd returned %s", response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body) // so that the connection is used again
	return err
}
