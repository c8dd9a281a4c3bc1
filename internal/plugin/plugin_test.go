package plugin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"

	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/exit"
)

// None of these gets as far as a cluster.
func TestCommandLines(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("KUBECONFIG", filepath.Join(dir, "absent"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Chdir(dir)
	for name, text := range map[string]string{
		"broken":   "users:\n- name: me\n  user: {token: [s3cret]}\n",
		"contexts": "contexts:\n- name: prod\n- name: \"evil\\e[2J\"\n- name: $(reboot)\n",
	} {
		NewWithT(t).Expect(os.WriteFile(name, []byte(text), 0o600)).To(Succeed())
	}
	for line, want := range map[string]struct {
		code exit.Code
		text string
	}{
		"":                        {exit.OK, "For the infra admin:"},
		"version":                 {exit.OK, "kubectl evacuator devel\n"},
		"version -o json":         {exit.OK, `"version": "devel"`},
		"options":                 {exit.OK, "--as-group"},
		"drain --help":            {exit.OK, "kubectl evacuator drain HOST"},
		"completion bash":         {exit.OK, "__start_kubectl-evacuator"},
		"completion --help":       {exit.OK, CompleterName},
		"__complete status --tok": {exit.OK, "--token"},
		"__complete status -o y":  {exit.OK, "yaml"},
		"__complete --kubeconfig contexts --context=": {exit.OK, "^prod\n:4"},
		"completion tcsh":                    {exit.Usage, "tcsh"},
		"stauts":                             {exit.Usage, `there is no command "stauts"; try status`},
		"status --wach":                      {exit.Usage, "See kubectl evacuator status --help"},
		"status -o wide":                     {exit.Failed, "found no cluster to ask"},
		"status -o name":                     {exit.Usage, "use json, yaml or wide"},
		"plan a -o wide":                     {exit.Usage, "use json or yaml"},
		"drain":                              {exit.Usage, "name the host"},
		"drain a b":                          {exit.Usage, "one host at a time"},
		"drain node/":                        {exit.Usage, "is not a host's name"},
		"drain \x1b[2J":                      {exit.Usage, `\\x1b`},
		"drain a --deadline 2y":              {exit.Usage, "such as 30min, 4h or 1d, or a time"},
		"drain a --deadline 2d --timeout 4H": {exit.Failed, `--deadline is \w+ [\d-]+ [\d:]+ .+, in 2d\.`},
		"drain a --deadline 2999-01-01T00:00:00+02:00": {exit.Failed, `--deadline is Tue 2999-01-01 00:00:00 .*\+02:00`},
		"drain a --deadline 0":                         {exit.Usage, "must be in the future"},
		"drain a --deadline 2001-01-01T00:00:00Z":      {exit.Usage, "must be in the future"},
		"drain a --timeout -1s":                        {exit.Usage, "negative"},
		"drain a -n shop":                              {exit.Usage, "the whole host"},
		"plan":                                         {exit.Usage, "either a host"},
		"plan a --node b":                              {exit.Usage, "either a host"},
		"plan a --default-eviction-strategy x":         {exit.Usage, "use External, LiveMigrate"},
		"plan a -l x=y":                                {exit.Usage, "not both"},
		"plan --node a --force":                        {exit.Usage, "either a host"},
		"plan a b -n shop":                             {exit.Usage, "whole hosts"},
		"maintain":                                     {exit.Usage, "name the hosts"},
		"maintain --selector=":                         {exit.Usage, "it is empty"},
		"maintain -l cpus>4":                           {exit.Usage, "cannot select with < or >"},
		"maintain a -l x=y":                            {exit.Usage, "not both"},
		"maintain a --name Kernel":                     {exit.Usage, "is not a HostMaintenance's name"},
		"maintain a --max-unavailable 0":               {exit.Usage, "a number from 1"},
		"maintain a --max-unavailable 101%":            {exit.Usage, "a number from 1"},
		"maintain a --deadline 0s":                     {exit.Usage, "positive duration"},
		"maintain a --start-at 2001-01-01T00:00:00Z":   {exit.Usage, "must be in the future"},
		"maintain a --done-when never":                 {exit.Usage, "Annotated, Rebooted or JobComplete"},
		"maintain a --job=":                            {exit.Usage, "--job"},
		"maintain a --job-namespace ops":               {exit.Usage, "needs --job"},
		"maintain a -n ops":                            {exit.Usage, "--job-namespace"},
		"maintain --name a --dry-run":                  {exit.Usage, "name the hosts"},
		"report":                                       {exit.Usage, "name one HostMaintenance"},
		"report a -o pdf":                              {exit.Usage, "json, yaml or html"},
		"status a --maintenance b":                     {exit.Usage, "not both"},
		"pause":                                        {exit.Usage, "say why with --reason"},
		"pause worker-1 --reason x":                    {exit.Usage, "use node/NAME"},
		"status":                                       {exit.Failed, "found no cluster to ask"},
		"cancel a":                                     {exit.Failed, "pass the infra cluster's kubeconfig"},
		"status --infra-kubeconfig absent":             {exit.Failed, "cannot read kubeconfig absent"},
		"status --infra-kubeconfig broken":             {exit.Failed, "wrong type"},
		"status --kubeconfig broken":                   {exit.Failed, "wrong type"},
		"status --kubeconfig absent":                   {exit.Failed, "cannot read kubeconfig absent"},
		"status --context nope":                        {exit.Failed, "nope"},
		"doctor":                                       {exit.Attention, "there is no kubeconfig"},
	} {
		t.Run(line, func(t *testing.T) {
			var printed strings.Builder
			code := Run(t.Context(), strings.Fields(line), &printed, &printed)
			g := NewWithT(t)
			g.Expect(printed.String()).To(And(MatchRegexp(want.text), Not(ContainSubstring("s3cret")), Not(ContainSubstring("\x1b"))))
			g.Expect(code).To(Equal(want.code))
		})
	}
}

func TestTheManualNamesEveryCommandAndFlag(t *testing.T) {
	g := NewWithT(t)
	manual, err := os.ReadFile("../../docs/reference/plugin.md")
	g.Expect(err).NotTo(HaveOccurred())
	names := append([]string{}, everydayFlags...)
	for _, cmd := range newRoot(&cli.Env{}).Commands() {
		names = append(names, "`"+cmd.Name())
		cmd.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	}
	for _, name := range names {
		if !strings.Contains(string(manual), name) {
			t.Errorf("docs/reference/plugin.md does not mention %s", name)
		}
	}
}
