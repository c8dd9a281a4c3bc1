package hub

import (
	"context"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/process"
)

func TestAMistakeAtTheStartEndsTheHub(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--enable-commands":                 "infra cluster: this identity may not list Commands; apply config/rbac/hub/commands.yaml",
		"--discover-cluster-api":            "for --discover-cluster-api, apply config/rbac/hub/cluster-api-discovery.yaml",
		"--command-events-per-minute=often": "use a whole number such as 60",
		"--enable-commands --cluster-id=a --command-keys-file=keys --command-subscription=projects/p/subscriptions/s --watch-label-selector=size>3": "--watch-label-selector: ",
	} {
		t.Run(flags, func(t *testing.T) {
			g := NewWithT(t)
			hub, err := harness.Binary(t.Context(), "hub")
			g.Expect(err).NotTo(HaveOccurred())
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			args := strings.Fields(flags + " --metrics-listen-address=0 --health-listen-address=0")
			out, err := process.Command(ctx, hub, append(args, "--kubeconfig="+string(infra.account))...).CombinedOutput()
			g.Expect(err).To(MatchError(HavePrefix("exit status")))
			g.Expect(string(out)).To(ContainSubstring(want))
		})
	}
}
