// Package compatibility_test checks today's code against each release. A folder in testdata has a
// release's public names, and the objects that it stored while evacuations were under way. See
// docs/releasing.md.
package compatibility_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

var newRelease = flag.String("record", "", "first record today's names and objects as this `release`")

func TestMain(m *testing.M) {
	flag.Parse()
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	if *newRelease != "" {
		if err := record(release(filepath.Join("testdata", *newRelease))); err != nil {
			fmt.Fprintln(os.Stderr, "recording:", err)
			os.Exit(1)
		}
	}
	m.Run()
}

// release is a folder in testdata.
type release string

func (r release) path(name string) string { return filepath.Join(string(r), name) }

func (r release) read(name string) []byte { return must(os.ReadFile(r.path(name))) }

func (r release) write(name string, data []byte) { check(os.WriteFile(r.path(name), data, 0o644)) }

func forEachRelease(t *testing.T, test func(*testing.T, release)) {
	folders := must(filepath.Glob("testdata/v*"))
	NewWithT(t).Expect(folders).NotTo(BeEmpty())
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { test(t, release(folder)) })
	}
}

// check and must are for set-up that cannot go wrong in a whole checkout.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
