package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/process"
)

const (
	singleMarks, burstMarks = 21, 100
	marksPerRun             = 1 + singleMarks + burstMarks

	// markInterval lets the work that follows one deletion end before the next mark.
	markInterval = 150 * time.Millisecond
)

// program is an executable to measure, with its flags.
type program struct {
	path  string
	flags []string
}

func (s *site) programs() (baseline, evacuator program) {
	s.b.Helper()
	baseline.path = filepath.Join(s.b.TempDir(), "baseline")
	if output, err := exec.CommandContext(s.b.Context(), "go", "build", "-o", baseline.path, "./baseline").CombinedOutput(); err != nil {
		s.b.Fatalf("building the baseline: %v\n%s", err, output)
	}
	path, err := harness.Binary(s.b.Context(), "manager")
	s.must(err)
	return baseline, program{path, []string{"--cluster-name=" + clusterName, "--leader-elect=false", "--metrics-listen-address=0", "--health-listen-address=0"}}
}

func (s *site) launch(c program, flags ...string) *process.Process {
	s.b.Helper()
	running, err := process.Start(process.Options{
		Path:    c.path,
		Args:    slices.Concat(c.flags, []string{"--kubeconfig=" + s.userServer.Kubeconfig, "--infra-kubeconfig=" + s.infraServer.Kubeconfig, "--infra-namespace=" + vmiNamespace}, flags),
		LogFile: filepath.Join(s.b.TempDir(), "log"),
	})
	s.must(err)
	s.b.Cleanup(running.Kill)
	return running
}

// figures are in MiB and milliseconds.
type figures struct {
	memory, start, reaction, burst float64
}

// run starts the program with one VMI marked, marks some more one by one, and then a hundred at once.
func (s *site) run(c program) (measured figures) {
	s.b.Helper()
	deletions := s.watchDeletions()
	defer deletions.stop()

	s.must(s.mark(s.b.Context(), 0))
	started := time.Now()
	running := s.launch(c)
	measured.start = milliseconds(deletions.last(0, 1).Sub(started))

	measured.reaction = s.reaction(deletions, 1)

	time.Sleep(10 * markInterval)
	marked := time.Now()
	s.each(1+singleMarks, marksPerRun, burstMarks, s.mark)
	measured.burst = milliseconds(deletions.last(1+singleMarks, marksPerRun).Sub(marked))

	time.Sleep(10 * markInterval)
	measured.memory = s.peakMemory(running)
	running.Kill()
	s.restore(marksPerRun)
	return measured
}

// reaction marks some VMIs one by one, and returns the median time to their Machines' deletion.
func (s *site) reaction(deletions *deletions, first int) float64 {
	s.b.Helper()
	var reactions []float64
	for i := first; i < first+singleMarks; i++ {
		time.Sleep(markInterval)
		marked := time.Now()
		s.must(s.mark(s.b.Context(), i))
		reactions = append(reactions, milliseconds(deletions.last(i, i+1).Sub(marked)))
	}
	return median(reactions)
}

func milliseconds(duration time.Duration) float64 {
	return float64(duration) / float64(time.Millisecond)
}

// compare runs the programs alternately, so that a change in the machine's load hits all alike. It
// returns the median of each figure for each program.
func (s *site) compare(rounds int, programs ...program) []figures {
	s.b.Helper()
	runs := make([][]figures, len(programs))
	for range rounds {
		for i, c := range programs {
			runs[i] = append(runs[i], s.run(c))
		}
	}
	var medians []figures
	for _, all := range runs {
		of := func(figure func(figures) float64) float64 {
			var values []float64
			for _, run := range all {
				values = append(values, figure(run))
			}
			return median(values)
		}
		medians = append(medians, figures{
			memory: of(func(f figures) float64 { return f.memory }), start: of(func(f figures) float64 { return f.start }),
			reaction: of(func(f figures) float64 { return f.reaction }), burst: of(func(f figures) float64 { return f.burst }),
		})
	}
	return medians
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakMemory returns the peak resident set in MiB, the program's own code included.
func (s *site) peakMemory(running *process.Process) float64 {
	s.b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", running.PID()))
	match := highWaterMark.FindSubmatch(status)
	if match == nil {
		s.b.Fatalf("peak memory is read from Linux's /proc: %v", err)
	}
	kibibytes, err := strconv.ParseFloat(string(match[1]), 64)
	s.must(err)
	return kibibytes / 1024
}
