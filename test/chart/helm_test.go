// Package chart tests charts/evacuator with the real Helm.
package chart

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/test/harness"
)

const (
	chartDir = "../../charts/evacuator"

	// These differ from the usual names, to show that the chart does not depend on those.
	release   = "drains"
	namespace = "ops"
)

// shell runs commands with the pinned Helm and kubectl on the PATH.
type shell struct {
	kubeconfig harness.Kubeconfig
	// dir is the working directory, and Helm's home.
	dir string
	env []string
}

func newShell(t *testing.T, kubeconfig harness.Kubeconfig) *shell {
	t.Helper()
	g := NewWithT(t)
	helm, err := exec.CommandContext(t.Context(), "../../hack/tool.sh", "helm").Output()
	g.Expect(err).NotTo(HaveOccurred())
	chart, err := filepath.Abs(chartDir)
	g.Expect(err).NotTo(HaveOccurred())

	dir := t.TempDir()
	g.Expect(os.Symlink(strings.TrimSpace(string(helm)), filepath.Join(dir, "helm"))).To(Succeed())
	return &shell{kubeconfig: kubeconfig, dir: dir, env: []string{
		"HELM_CACHE_HOME=" + dir, "HELM_CONFIG_HOME=" + dir, "HELM_DATA_HOME=" + dir,
		"CHART=" + chart, "RELEASE=" + release, "NAMESPACE=" + namespace,
	}}
}

// try returns all that the script printed.
func (s *shell) try(t *testing.T, script string) (string, error) {
	cmd, err := s.kubeconfig.Command(t.Context(), "bash", "-euo", "pipefail", "-c", `PATH=$PWD:$PATH; `+script)
	if err != nil {
		return "", err
	}
	// A developer's HELM_KUBEAPISERVER would override the kubeconfig.
	cmd.Env = append(slices.DeleteFunc(cmd.Env, func(pair string) bool { return strings.HasPrefix(pair, "HELM_") }), s.env...)
	cmd.Dir = s.dir
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (s *shell) run(t *testing.T, script string) string {
	t.Helper()
	output, err := s.try(t, script)
	if err != nil {
		t.Fatalf("%s\n%v:\n%s", script, err, output)
	}
	return output
}
