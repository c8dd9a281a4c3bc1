package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/pkg/predicate"
)

// checkAnnotations fails if the code has a key that the page lacks.
func checkAnnotations(page string) error {
	for _, dir := range []string{"api/v1alpha1", "internal/evacuation/undo", "internal/evacuation/snapshot"} {
		parsed, err := readPackage(dir)
		if err != nil {
			return err
		}
		for _, c := range parsed.constants("") {
			if strings.Contains(c.value, "/") && !strings.Contains(page, code(c.value)) {
				return fmt.Errorf("%s of %s is missing from hack/reference/pages/annotations.md", c.value, dir)
			}
		}
	}
	return nil
}

// undoNotes returns examples of the JSON in Evacuator's own annotations.
func undoNotes() (map[string]string, error) {
	at := v1alpha1.NewInstant(time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC))
	owner := undo.Owner{Namespace: "tenant", VMI: "worker-a", VMIUID: "6f1c0a52", Host: "host-7", StartedAt: at}
	examples := map[string]string{}
	for name, value := range map[string]any{
		"changes":  undo.Changes{Owner: owner, Draining: true, Cordoned: true, NoScaleDown: true},
		"detached": undo.Detached{Owner: owner, Hash: "5d9c7", At: at, Newcomers: undo.Newcomers{From: metav1.NewTime(at.Time), Except: []string{"worker-b"}}},
	} {
		text, err := json.MarshalIndent(value, "", "  ")
		if err != nil {
			return nil, err
		}
		examples[name] = string(text)
	}
	return examples, nil
}

func limit(name string) (string, error) {
	switch name {
	case "request":
		return fmt.Sprint(predicate.MaxRequestBytes, " bytes"), nil
	case "kubeconfig":
		return fmt.Sprint(kubeconfig.MaxBytes>>20, " MiB"), nil
	default:
		return "", fmt.Errorf("there is no limit named %s", name)
	}
}
