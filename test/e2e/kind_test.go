package e2e

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/process"
)

func TestTheKindScriptStopsWithoutADockerEngine(t *testing.T) {
	// Not parallel: if another test forks while the fake docker is open for writing, running it fails with
	// "text file busy".
	g := NewWithT(t)
	script, err := harness.Path("hack/e2e-kind.sh")
	g.Expect(err).NotTo(HaveOccurred())
	// The fake docker comes first on the PATH, in case the machine has a real one.
	dir := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "docker"), []byte("#!/bin/sh\nexit 1\n"), 0o700)).To(Succeed())

	cmd := process.Command(t.Context(), script)
	cmd.Env = append(os.Environ(), "PATH="+dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()

	g.Expect(err).To(HaveField("ExitCode()", 1))
	g.Expect(string(out)).To(MatchRegexp(`^e2e-kind: cannot reach a Docker engine; .*\n$`))
}
