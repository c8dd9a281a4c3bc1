package daemon

import (
	"context"
	"errors"
	"flag"
	"math"
	"runtime/debug"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
)

func TestTheGarbageCollectorFollowsTheContainersLimit(t *testing.T) {
	failing := func(err error) memlimit.Provider { return func() (uint64, error) { return 0, err } }
	for name, c := range map[string]struct {
		variable  string
		container memlimit.Provider
		want      int64
		warns     bool
	}{
		"a limit":           {container: memlimit.Limit(1000 << 20), want: 900 << 20},
		"GOMEMLIMIT is set": {variable: "off", container: memlimit.Limit(1000 << 20), want: math.MaxInt64},
		"no container":      {container: failing(memlimit.ErrNoCgroup), want: math.MaxInt64},
		"unreadable":        {container: failing(errors.New("permission denied")), want: math.MaxInt64, warns: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GOMEMLIMIT", c.variable)
			defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
			g, warned := NewWithT(t), false
			tuneGarbageCollector(t.Context(), funcr.New(func(string, string) { warned = true }, funcr.Options{}), c.container)
			g.Expect(debug.SetMemoryLimit(-1)).To(Equal(c.want))
			g.Expect(warned).To(Equal(c.warns))
		})
	}
}

// gcProbe is a program that notes the garbage collector's setting.
type gcProbe struct {
	Flags
	percent int
}

func (*gcProbe) Bind(*flag.FlagSet) {}

func (*gcProbe) Validate() error { return nil }

func (p *gcProbe) Run(context.Context, logr.Logger) error {
	p.percent = debug.SetGCPercent(100)
	return nil
}

func TestAProgramRunsWithTheGarbageCollectorTuned(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	g, program := NewWithT(t), &gcProbe{}
	g.Expect(Main(t.Context(), "probe", "", program, nil)).To(BeZero())
	g.Expect(program.percent).To(Equal(gcPercent))
}
