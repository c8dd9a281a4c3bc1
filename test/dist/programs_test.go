package dist

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// serveReleases has the layout of Kubernetes' and etcd's downloads. Each program holds its own name.
func serveReleases(t *testing.T, corrupt string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Base(r.URL.Path)
		etcd := fmt.Sprintf("etcd-%s-linux-%s", path.Base(path.Dir(r.URL.Path)), runtime.GOARCH)
		switch program, isChecksum := strings.CutSuffix(name, ".sha256"); {
		case name == corrupt:
			_, _ = w.Write([]byte("something else"))
		case isChecksum:
			_, _ = fmt.Fprintf(w, "%x", sha256.Sum256([]byte(program)))
		case name == "SHA256SUMS":
			_, _ = fmt.Fprintf(w, "%x  etcd-darwin.zip\n%x  %s.tar.gz\n", sha256.Sum256(nil), sha256.Sum256(etcdArchive(etcd)), etcd)
		case name == etcd+".tar.gz":
			_, _ = w.Write(etcdArchive(etcd))
		default:
			_, _ = w.Write([]byte(name))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func etcdArchive(folder string) []byte {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	files := tar.NewWriter(compressed)
	_ = files.WriteHeader(&tar.Header{Name: folder + "/etcd", Mode: 0o755, Size: 4})
	_, _ = files.Write([]byte("etcd"))
	_, _ = files.Close(), compressed.Close()
	return archive.Bytes()
}

// readyMade runs the script with a micromamba that has nothing, so that nothing but the server is asked.
func readyMade(t *testing.T, cache, server string) (dir, said string) {
	g, bin := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(bin, "micromamba"), []byte("#!/bin/sh\nexit 1\n"), 0o700)).To(Succeed())
	var stderr strings.Builder
	script := exec.CommandContext(t.Context(), "../../hack/ready-made-programs.sh")
	script.Stderr = &stderr
	script.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "KUBEBUILDER_ASSETS=", "no_proxy=*",
		"EVACUATOR_CACHE="+cache, "KUBERNETES_DOWNLOADS="+server, "ETCD_DOWNLOADS="+server)
	stdout, err := script.Output()
	g.Expect(err).NotTo(HaveOccurred(), stderr.String())
	return strings.TrimSpace(string(stdout)), stderr.String()
}

func TestReleasedProgramsAreDownloadedOnceAndChecked(t *testing.T) {
	g, cache := NewWithT(t), t.TempDir()
	dir, said := readyMade(t, cache, serveReleases(t, "kube-scheduler"))
	g.Expect(dir).To(BeEmpty())
	g.Expect(said).To(ContainSubstring("built from source"))
	g.Expect(os.ReadDir(cache)).To(BeEmpty())
	if runtime.GOOS != "linux" {
		return // Upstream has no servers for it, so that is all that can happen.
	}
	g.Expect(said).To(MatchRegexp(`the SHA-256 of \S+/kube-scheduler is`))

	dir, _ = readyMade(t, cache, serveReleases(t, ""))
	for _, program := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"} {
		g.Expect(exec.LookPath(filepath.Join(dir, program))).Error().NotTo(HaveOccurred())
		g.Expect(os.ReadFile(filepath.Join(dir, program))).To(BeEquivalentTo(program))
	}
	again, said := readyMade(t, cache, serveReleases(t, "kubectl"))
	g.Expect(again).To(Equal(dir))
	g.Expect(said).To(BeEmpty())
}
