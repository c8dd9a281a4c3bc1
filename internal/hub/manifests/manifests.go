// Package manifests reads the files of config/ that belong in a user cluster. They are of mixed kinds, and so unstructured.
package manifests

import (
	"bytes"
	"fmt"
	"io/fs"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evacuator/evacuator/config"
)

// Read returns the objects of the files that match the patterns, in order.
func Read(patterns ...string) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	for _, pattern := range patterns {
		paths, err := fs.Glob(config.Files, pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			data, err := config.Files.ReadFile(path)
			if err != nil {
				return nil, err
			}
			read, err := ssautils.ReadObjects(bytes.NewReader(data))
			if err != nil {
				return nil, fmt.Errorf("reading %s: %w", path, err)
			}
			all = append(all, read...)
		}
	}
	return all, nil
}

// Access returns the namespace, the service account and the roles of a manager, and then the objects of
// the further patterns. The role for Machines is put into their namespace.
func Access(machineNamespace string, further ...string) ([]*unstructured.Unstructured, error) {
	all, err := Read(append([]string{"manager/namespace.yaml", "rbac/user/*.yaml"}, further...)...)
	for _, object := range all {
		if object.GetName() == "evacuator-machines" {
			object.SetNamespace(machineNamespace)
		}
	}
	return all, err
}
