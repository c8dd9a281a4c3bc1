package logging_test

import (
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"

	"github.com/evacuator/evacuator/internal/process/logging"
)

func TestAnErrorIsLoggedOnOneLineWithoutAStackTrace(t *testing.T) {
	const timestamp = `\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d{4})`
	for format, line := range map[logging.Format]string{
		logging.JSON:    `^{"level":"error","time":"` + timestamp + `","msg":"Failed","error":"two\\nlines\\u001b"}\n$`,
		logging.Console: `^` + timestamp + `\terror\tFailed\t{"error": "two\\nlines\\u001b"}\n$`,
	} {
		var out strings.Builder
		logging.Setup(&out, format, false).Error(errors.New("two\nlines\x1b"), "Failed")
		NewWithT(t).Expect(out.String()).To(MatchRegexp(line))
	}
}

// client-go logs requests and their bodies at higher levels.
func TestDebugAddsOneLevelOnly(t *testing.T) {
	for _, debug := range []bool{false, true} {
		g, out := NewWithT(t), &strings.Builder{}
		log := logging.Setup(out, logging.JSON, debug)
		g.Expect([]bool{log.V(1).Enabled(), log.V(2).Enabled(), klog.Background().V(2).Enabled()}).To(HaveExactElements(debug, false, false))
		klog.InfoS("From client-go")
		g.Expect(out.String()).To(ContainSubstring(`"msg":"From client-go"`))
	}
}
