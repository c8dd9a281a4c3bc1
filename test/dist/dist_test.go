// Package dist tests the files of a release.
package dist

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// krewManifest has the fields that Krew installs by.
type krewManifest struct {
	Spec struct {
		Version   string
		Platforms []struct {
			Selector         metav1.LabelSelector
			URI, SHA256, Bin string
			Files            []struct{ From, To string }
		}
	}
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(output))
	return string(output)
}

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return data
}

func TestTheKrewManifestInstallsThePluginFromTheArchive(t *testing.T) {
	g, dist, unpacked, installed := NewWithT(t), t.TempDir(), t.TempDir(), t.TempDir()
	// With -trimpath, every dependency would be compiled again.
	run(t, "make", "-C", "../..", "dist", "VERSION=v1.2.3", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "DIST="+dist, "BUILD_FLAGS=-trimpath=false")

	var manifest krewManifest
	g.Expect(yaml.Unmarshal(read(t, dist, "evacuator.yaml"), &manifest)).To(Succeed())
	g.Expect(manifest.Spec.Version).To(Equal("v1.2.3"))
	g.Expect(manifest.Spec.Platforms).To(HaveLen(1))
	platform := manifest.Spec.Platforms[0]
	g.Expect(platform.Selector.MatchLabels).To(Equal(map[string]string{"os": runtime.GOOS, "arch": runtime.GOARCH}))
	archive := path.Base(platform.URI)
	g.Expect(platform.URI).To(HaveSuffix("/releases/download/v1.2.3/" + archive))
	g.Expect(platform.SHA256).To(Equal(fmt.Sprintf("%x", sha256.Sum256(read(t, dist, archive)))))

	run(t, "tar", "-C", unpacked, "-xzf", filepath.Join(dist, archive))
	for _, file := range platform.Files {
		g.Expect(os.Rename(filepath.Join(unpacked, file.From), filepath.Join(installed, file.To, path.Base(file.From)))).To(Succeed())
	}
	g.Expect(run(t, filepath.Join(installed, platform.Bin), "--version")).To(ContainSubstring("v1.2.3"))

	t.Log("The archive's scripts find what they source")
	for _, script := range []string{"create-infra-kubeconfig.sh", "create-management-kubeconfig.sh", "mint-infra-kubeconfig.sh"} {
		g.Expect(run(t, filepath.Join(unpacked, path.Dir(platform.Files[0].From), "hack", script), "--help")).To(HavePrefix("Usage:"))
	}
}
