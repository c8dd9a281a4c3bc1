package controlplane

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// Restore puts an object's JSON straight into etcd, as a backup would. So it keeps its UID,
// creation time and status, and passes no validation. The key is what follows /registry/.
func (c *Cluster) Restore(ctx context.Context, key string, object []byte) error {
	body, err := json.Marshal(map[string][]byte{"key": []byte("/registry/" + key), "value": object})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, loopbackURL("http", c.etcdPort)+"/v3/kv/put", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("restoring %s: etcd returned %s", key, response.Status)
	}
	return nil
}
