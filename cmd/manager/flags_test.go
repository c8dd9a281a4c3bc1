package main

import (
	"flag"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/process/daemon"
	"github.com/evacuator/evacuator/internal/process/logging"
)

func parseFlags(args []string) (*options, error) {
	o := &options{}
	_, err := daemon.Parse("manager", o, args)
	return o, err
}

func parse(t *testing.T, line string) *options {
	o, err := parseFlags(strings.Fields(line))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return o
}

func TestDefaults(t *testing.T) {
	NewWithT(t).Expect(parse(t, "--infra-kubeconfig infra")).To(Equal(&options{
		Flags: daemon.Flags{
			Retention:      7 * 24 * time.Hour,
			MetricsAddress: "127.0.0.1:8085", HealthAddress: "127.0.0.1:8086", LogFormat: logging.JSON,
		},
		infraKubeconfig: "infra", machineNamespace: "kube-system", leaderElect: true, enabled: true,
	}))
}

func TestFlagsTakeOneDashOrTwo(t *testing.T) {
	const line = `--kubeconfig user --infra-kubeconfig=infra --seed-kubeconfig seed --infra-namespace tenant --cluster-name t1
		--machine-namespace pools --default-eviction-strategy external --dry-run --max-delay 1h30m --paused --retention=24h --require-policy
		--require-cluster-label --expect-policies p --expect-policies=q
		--hook-namespaces a,b --leader-elect=false --metrics-listen-address 0 --health-listen-address [::1]:80 --log-debug --log-format console`
	for _, line := range []string{line, strings.ReplaceAll(line, "--", "-")} {
		g, o := NewWithT(t), parse(t, line)
		g.Expect(o).To(Equal(&options{
			Flags: daemon.Flags{
				DefaultEvictionStrategy: kubevirtv1.EvictionStrategyExternal,
				DryRun:                  true, MaxDelay: 90 * time.Minute, Retention: 24 * time.Hour, RequirePolicy: true, HookNamespaces: []string{"a", "b"},
				SeedKubeconfig: "seed", MetricsAddress: daemon.Off, HealthAddress: "[::1]:80", Paused: true, LogDebug: true, LogFormat: logging.Console,
			},
			kubeconfig: "user", infraKubeconfig: "infra", infraNamespace: "tenant", machineNamespace: "pools", clusterName: "t1",
			requireClusterLabel: true, expectedPolicies: []string{"p", "q"}, enabled: true,
		}))
		g.Expect(o.controllerOptions()).To(Equal(controllers.Options{
			InfraNamespace: "tenant", ClusterName: "t1", MachineNamespace: "pools", DefaultEvictionStrategy: kubevirtv1.EvictionStrategyExternal,
			DryRun: true, MaxDelay: 90 * time.Minute, Retention: 24 * time.Hour, RequirePolicy: true, HookNamespaces: []string{"a", "b"},
			RequireClusterLabel: true, ExpectedPolicies: []string{"p", "q"},
		}))
	}
}

func TestClusterAPIsFlags(t *testing.T) {
	o := parse(t, "--infra-kubeconfig infra --management-kubeconfig management --management-namespace clusters --cluster-name t1")
	NewWithT(t).Expect(o.controllerOptions()).To(And(HaveField("ManagementNamespace", "clusters"), HaveField("ClusterName", "t1")))

	for line, message := range map[string]string{
		"--management-kubeconfig=":   "management cluster: --management-namespace has no effect by itself; set --management-kubeconfig",
		"--cluster-name=":            "management cluster: --management-kubeconfig needs the name of the Cluster; set --cluster-name",
		"--cluster-name My_Cluster":  `--cluster-name "My_Cluster" is not a Cluster's name; use one that kubectl get clusters shows in the management cluster`,
		"--seed-kubeconfig seed":     "--seed-kubeconfig is for KKP's clusters, and --management-kubeconfig for Cluster API's; set only one",
		"--machine-namespace pools":  "--machine-namespace is for machine-controller; with --management-kubeconfig, set --management-namespace instead",
		"--management-namespace a/b": `--management-namespace "a/b" is not a namespace's name; use up to 63 lower-case letters, digits and dashes`,
	} {
		_, err := parseFlags(strings.Fields("--infra-kubeconfig infra --management-kubeconfig management --management-namespace clusters --cluster-name t1 " + line))
		NewWithT(t).Expect(err).To(MatchError(message), line)
	}
}

func TestKKPsFlagNamesWork(t *testing.T) {
	for line, namespace := range map[string]string{
		"-namespace cluster-t1":                            "cluster-t1",
		"-kv-infra-namespace shared -namespace cluster-t1": "shared",
		"-namespace cluster-t1 --infra-namespace shared":   "shared",
		"-namespace cluster-t1 -kv-infra-namespace=":       "cluster-t1",
	} {
		g, o := NewWithT(t), parse(t, "-kv-vmi-eviction-controller -kv-infra-kubeconfig infra "+line)
		g.Expect(o.infraKubeconfig).To(Equal("infra"))
		g.Expect(o.infraNamespace).To(Equal(namespace), line)
	}
}

func TestFlagsThatPause(t *testing.T) {
	for line, want := range map[string][]string{
		"":                                  nil,
		"--paused":                          {"The manager runs with --paused"},
		"-kv-vmi-eviction-controller=false": {"The manager runs with -kv-vmi-eviction-controller=false"},
	} {
		sources, err := parse(t, "--infra-kubeconfig infra "+line).pauseSources(nil)
		var holds []string
		for _, source := range sources {
			if state := source.Check(t.Context()); state.Holds() {
				holds = append(holds, state.Message)
			}
		}
		NewWithT(t).Expect(holds, err).To(Equal(want))
	}
}

func TestWrongFlag(t *testing.T) {
	const (
		namespace = " is not a namespace's name; use up to 63 lower-case letters, digits and dashes"
		address   = " is not an address; use host:port, or 0 to turn it off"
	)
	for line, message := range map[string]string{
		"--infra-kubeconfig=":                 "infra cluster: no kubeconfig was given; set --infra-kubeconfig",
		"--seed-kubeconfig seed":              "seed cluster: --seed-kubeconfig needs the name of the KKP Cluster; set --cluster-name",
		"--require-cluster-label":             "--require-cluster-label needs the cluster's name; set --cluster-name",
		"--dryrun":                            "flag provided but not defined: -dryrun",
		"--cluster-name":                      "flag needs an argument: -cluster-name",
		"--leader-elect false":                `unexpected argument "false": the manager takes only flags, and a switch is turned off as --name=false`,
		"--paused=yes":                        `invalid boolean value "yes" for -paused: use true or false`,
		"--max-delay 2d":                      `invalid value "2d" for flag -max-delay: use a duration such as 90s, 15m or 48h`,
		"--max-delay -1h":                     "--max-delay is negative; use a duration such as 2h, or 0 for no limit",
		"--retention 0":                       "--retention is not positive; use a duration such as 24h",
		"--log-format text":                   `invalid value "text" for flag -log-format: use JSON or Console`,
		"--default-eviction-strategy Migrate": `invalid value "Migrate" for flag -default-eviction-strategy: use External, LiveMigrate, LiveMigrateIfPossible or None`,
		"--cluster-name --dry-run":            `--cluster-name "--dry-run" cannot be a label's value; use the value of the VMIs' cluster.x-k8s.io/cluster-name label`,
		"--machine-namespace=":                `--machine-namespace ""` + namespace,
		"--infra-namespace Tenant":            `--infra-namespace "Tenant"` + namespace,
		"--hook-namespaces a,*":               `--hook-namespaces "*"` + namespace,
		"--metrics-listen-address 8085":       `--metrics-listen-address "8085"` + address,
		"--health-listen-address localhost":   `--health-listen-address "localhost"` + address,
		"--health-listen-address=":            `--health-listen-address ""` + address,
	} {
		t.Run(line, func(t *testing.T) {
			_, err := parseFlags(strings.Fields("--infra-kubeconfig infra " + line))
			NewWithT(t).Expect(err).To(MatchError(message))
		})
	}
}

func TestHelpAndVersionNeedNoOtherFlag(t *testing.T) {
	g := NewWithT(t)
	g.Expect(parse(t, "--version").Version).To(BeTrue())
	_, err := parseFlags([]string{"-h"})
	g.Expect(err).To(MatchError(flag.ErrHelp))
}
