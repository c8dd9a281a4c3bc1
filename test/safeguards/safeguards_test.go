// Package safeguards shows that the model check, the simulation and the fault suite can fail. It builds the operator
// without one safeguard at a time, through an overlay that leaves the source alone, and expects the check to find harm.
package safeguards

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/test/harness"
)

var remove = flag.Bool("remove", false, "Run the checks without each safeguard. Otherwise only look that each is still where it was.")

const root = "../.."

// safeguard is taken out by replacing text that its file has once.
type safeguard struct{ file, text, without string }

var (
	recheck = safeguard{"internal/evacuation/decide/strategy/claim.go",
		"if remaining-len(ahead) >= floor {", "if remaining-len(ahead) >= floor || e.Record.Status.Claimed {"}
	pause      = safeguard{"internal/evacuation/decide/evaluate.go", "\t\tholdWhilePaused,\n", ""}
	queueOrder = safeguard{"internal/evacuation/budget/pool.go",
		"Compare(m.Record, p.Self.Record) < 0", "Compare(m.Record, p.Self.Record) != 0"}
	precondition = safeguard{"internal/evacuation/act/act.go",
		"client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})", "client.MergeFrom(before)"}
	liveReads      = safeguard{"controllers/setup.go", "Infra: infra.GetAPIReader()", "Infra: infra.GetCache()"}
	sendBy         = safeguard{"internal/evacuation/act/sendby.go", "if !limited {", "if !limited || !sendBy.IsZero() {"}
	budget         = safeguard{"internal/evacuation/decide/strategy/claim.go", "if remaining-len(ahead) >= floor {", "if remaining >= 0 {"}
	goneVMs        = safeguard{"internal/evacuation/budget/inventory.go", "= outlives(n, instance)", "= false && outlives(n, instance)"}
	pinnedDeletion = safeguard{"internal/machine/machinecontroller/provider.go",
		", client.Preconditions{UID: &m.UID, ResourceVersion: &m.ResourceVersion}", ""}

	model      = []string{"./internal/evacuation/decide", "-run", "^TestModel$/^Delete-small$"}
	simulation = []string{"./test/simulation", "-run", "^TestNoRun", "-runs", "10000"}
	// Without live reads, most runs first fail on a kind that is not cached.
	pastFirstFault = []string{"./test/simulation", "-run", "^TestNoRun", "-runs", "20", "-keep-going"}
)

const faultSuite = "./test/faults"

func faults(run string) []string {
	return []string{faultSuite, "-run", run, "-extent", "full", "-machine-api", "machine-controller", "-patience", "1m"}
}

func TestTheChecksFailWithoutASafeguard(t *testing.T) {
	for _, test := range []struct {
		name string
		safeguard
		check []string
		finds string
	}{
		{"model/recheck", recheck, model, `harm: 3: 1 nodes serve`},
		{"model/pause", pause, model, `harm: 2: \w+ goes forward during a pause`},
		{"model/queue-order", queueOrder, model, `harm: a fair run stays for ever`},
		{"simulation/recheck", recheck, simulation, `harm: cordon .* serving nodes, and it must keep`},
		{"simulation/pause", pause, simulation, `harm: .* while it was paused`},
		{"simulation/precondition", precondition, simulation, `harm: `},
		{"simulation/live-reads", liveReads, pastFirstFault, `risk: .* without a live read`},
		{"simulation/send-by", sendBy, simulation, `(harm|risk): `},
		{"faults/budget", budget, faults("^TestFaults$//^delete$/^none$"), `harm: cordon .* serving nodes, and it must keep`},
		{"faults/gone-vms", goneVMs, faults("^TestRestores$//^user$"), `harm: cordon .* serving nodes, and it must keep`},
		{"faults/precondition", pinnedDeletion, faults("^TestTraps$//^no-policy$/^recreated-in-flight$"), `harm: .* hit another object`},
		{"faults/live-reads", liveReads, faults("^TestTraps$//^no-policy$/^withdrawn-unseen$"), `harm: .* which was not marked`},
	} {
		t.Run(test.name, func(t *testing.T) {
			g, overlay := NewWithT(t), test.overlay(t)
			if !*remove {
				return
			}
			if test.check[0] == faultSuite {
				// That suite runs the built manager, and keeps the logs of a failure in a temporary directory.
				programs := t.TempDir()
				output, err := runGo(t, "build", "-overlay", overlay, "-o", programs, "./cmd/manager")
				g.Expect(err).NotTo(HaveOccurred(), "%s", output)
				t.Setenv(harness.BinVariable, programs)
				t.Setenv("TMPDIR", t.TempDir())
			}
			output, err := runGo(t, slices.Concat([]string{"test", "-count=1", "-vet=off", "-timeout=1h", "-overlay", overlay}, test.check)...)
			t.Logf("%s", output)
			g.Expect(err).To(HaveOccurred(), "the check passed without the safeguard")
			g.Expect(regexp.MustCompile(test.finds).Match(output)).To(BeTrue(), "the check did not find %q", test.finds)
		})
	}
}

func runGo(t *testing.T, args ...string) ([]byte, error) {
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir = root
	return command.CombinedOutput()
}

// overlay returns a file for go's flag of that name.
func (s safeguard) overlay(t *testing.T) string {
	t.Helper()
	g, dir := NewWithT(t), t.TempDir()
	path, err := filepath.Abs(filepath.Join(root, s.file))
	g.Expect(err).NotTo(HaveOccurred())
	source, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(strings.Count(string(source), s.text)).To(Equal(1), "%s must have %q once; say here what the safeguard has become", s.file, s.text)

	changed, overlay := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json")
	text, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{path: changed}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(changed, []byte(strings.Replace(string(source), s.text, s.without, 1)), 0o600)).To(Succeed())
	g.Expect(os.WriteFile(overlay, text, 0o600)).To(Succeed())
	return overlay
}
