package compatibility_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/test/harness"
)

// exportFolder, in a release's folder, has what `apidiff -w` wrote for each public
// package. The files are committed, so that the check needs no Git history.
const exportFolder = "apidiff"

func TestEveryReleasedGoPackageIsStillCompatible(t *testing.T) {
	apidiff := apidiffPath()
	forEachRelease(t, func(t *testing.T, r release) {
		files := must(filepath.Glob(filepath.Join(must(filepath.Abs(r.path(exportFolder))), "*.export")))
		NewWithT(t).Expect(files).NotTo(BeEmpty(), "the release has no recorded packages")
		for _, file := range files {
			// The first line of the file is the package's import path.
			importPath, _, _ := strings.Cut(string(must(os.ReadFile(file))), "\n")
			t.Run(strings.TrimPrefix(importPath, module+"/"), func(t *testing.T) {
				// apidiff exits with 0 whatever it finds, and with 1 if the package is gone.
				changes, err := runInCheckout(nil, apidiff, "-incompatible", file, importPath)
				if err != nil {
					t.Fatal(err)
				}
				if changes != "" {
					t.Errorf("incompatible changes:\n%s", changes)
				}
			})
		}
	})
}

func recordGoPackages(r release) {
	apidiff, folder := apidiffPath(), must(filepath.Abs(r.path(exportFolder)))
	check(os.Mkdir(folder, 0o755))
	for _, name := range publicPackages() {
		file := filepath.Join(folder, strings.ReplaceAll(name, "/", "-")+".export")
		// Without -trimpath, the file would name the folders of whoever recorded it.
		must(runInCheckout([]string{"GOFLAGS=-trimpath"}, apidiff, "-w", file, "./"+name))
	}
}

// publicPackages returns the folders of all importable packages outside internal/, test/ and hack/.
func publicPackages() (folders []string) {
	listed := must(runInCheckout(nil, "go", "list", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./..."))
	for importPath := range strings.FieldsSeq(listed) {
		folder := strings.TrimPrefix(importPath, module+"/")
		if parts := strings.Split(folder, "/"); parts[0] != "test" && parts[0] != "hack" && !slices.Contains(parts, "internal") {
			folders = append(folders, folder)
		}
	}
	return folders
}

func apidiffPath() string {
	return strings.TrimSpace(must(runInCheckout(nil, must(harness.Path("hack/tool.sh")), "apidiff")))
}

// runInCheckout returns a program's standard output. The variables are added to its environment.
func runInCheckout(variables []string, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = must(harness.Path(".")), append(os.Environ(), variables...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return string(stdout), nil
}
