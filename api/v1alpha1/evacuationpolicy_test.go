package v1alpha1_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
)

func TestWrongPolicyIsRefused(t *testing.T) {
	const (
		positive    = "must be a positive duration such as 90s, 15m or 48h"
		unavailable = "must be a number from 0 to 1000000, without quotes, or a percentage from 0% to 100%"
		surge       = "must be a number from 1 to 1000000, without quotes, or a percentage from 1% to 100%; for no surge, leave Replace out of strategies"
		timeOfDay   = "must be a time of day from 00:00 to 23:59"
		operators   = "each operator must be In or NotIn with values, or Exists or DoesNotExist without"
	)
	// The API server's own wording around these differs between versions.
	for _, test := range []struct{ spec, field, message string }{
		{`strategies: []`, "spec.strategies", "should have at least 1 items"},
		{`strategies: [Drain]`, "spec.strategies[0]", `supported values: "Migrate", "Replace", "Delete", "Restart"`},
		{`strategies: [Delete, Migrate, Delete]`, "spec.strategies", "must not name a strategy twice"},
		{`strategies: Delete`, "spec.strategies", `must be of type array: "string"`},
		{`maxUnavailable: -1`, "spec.maxUnavailable", unavailable},
		{`maxUnavailable: "1"`, "spec.maxUnavailable", unavailable},
		{`maxUnavailable: 101%`, "spec.maxUnavailable", unavailable},
		{`maxUnavailable: 12.5%`, "spec.maxUnavailable", unavailable},
		{`maxUnavailable: 4294967296`, "spec.maxUnavailable", unavailable},
		{`maxSurge: 0`, "spec.maxSurge", surge},
		{`maxSurge: 0%`, "spec.maxSurge", surge},
		{`priority: 2147483648`, "spec.priority", "should be less than or equal to 2147483647"},
		{`migrate: {timeout: 0s}`, "spec.migrate.timeout", positive},
		{`replace: {timeout: -5m}`, "spec.replace.timeout", positive},
		{`drain: {volumeDetachTimeout: 5 minutes}`, "spec.drain.volumeDetachTimeout", positive},
		{`deadline: 2d`, "spec.deadline", positive},
		{`deadline: 9999999h`, "spec.deadline", positive},
		{`deadline: 120`, "spec.deadline", `must be of type string: "integer"`},
		{`notice: -1s`, "spec.notice", "must be a duration such as 0s, 15m or 48h"},
		{`onDeadline: force`, "spec.onDeadline", `supported values: "Wait", "Force"`},
		{`onDeadline: Force`, "spec.deadline", "must be set when onDeadline is Force"},
		{`windows: [{start: "24:00", duration: 1h}]`, "spec.windows[0].start", timeOfDay},
		{`windows: [{start: 2am, duration: 1h}]`, "spec.windows[0].start", timeOfDay},
		{`windows: [{duration: 1h}]`, "spec.windows[0].start", "Required value"},
		{`windows: [{start: "02:00"}]`, "spec.windows[0].duration", "Required value"},
		{`windows: [{start: "02:00", duration: 0h}]`, "spec.windows[0].duration", positive},
		{`windows: [{start: "02:00", duration: 1h, days: [Saturday]}]`, "spec.windows[0].days[0]", `supported values: "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"`},
		{`windows: [{start: "02:00", duration: 1h, days: [Sat, Sat]}]`, "spec.windows[0].days[1]", `Duplicate value: "Sat"`},
		{`nodeSelector: {matchExpressions: [{key: a, operator: Equals, values: [b]}]}`, "spec.nodeSelector.matchExpressions", operators},
		{`nodeSelector: {matchExpressions: [{key: a, operator: In}]}`, "spec.nodeSelector.matchExpressions", operators},
		{`nodeSelector: {matchExpressions: [{key: a, operator: Exists, values: [b]}]}`, "spec.nodeSelector.matchExpressions", operators},
	} {
		t.Run(test.spec, func(t *testing.T) {
			_, err := tryPolicy(t, "spec: {"+test.spec+"}")
			NewWithT(t).Expect(strings.Split(refusal(err), "\n")).To(ContainElement(And(HavePrefix(test.field+": "), HaveSuffix(test.message))))
		})
	}
}

// A pod's nodeSelector has this form. Pruned, it would select every node.
func TestBareLabelsAsSelectorAreRefused(t *testing.T) {
	_, err := tryPolicy(t, "spec: {nodeSelector: {tier: web}}")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`unknown field "spec.nodeSelector.tier"`)))
}

func TestPoliciesAtTheLimitsAreValid(t *testing.T) {
	for _, spec := range []string{
		`maxUnavailable: 0`, `maxUnavailable: 0%`, `maxUnavailable: 100%`, `maxSurge: 1`, `maxSurge: 1%`,
		`priority: -2147483648`, `strategies: [Restart, Delete, Replace, Migrate]`,
		`deadline: 1ns`, `deadline: 1.5h`, `deadline: 1h0m0s`, `deadline: 1.5µs`, `deadline: 2562047h`, `notice: 0s`,
		`windows: []`, `windows: [{start: "0:00", duration: 400h, days: []}]`, `windows: [{start: "23:59", duration: 1m, timeZone: ""}]`,
		`nodeSelector: {matchExpressions: [{key: a, operator: Exists, values: []}]}`,
	} {
		t.Run(spec, func(t *testing.T) {
			g := NewWithT(t)
			stored, err := tryPolicy(t, "spec: {"+spec+"}")
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(policy.Resolve(decode[v1alpha1.EvacuationPolicy](t, stored)).Fault).NotTo(HaveOccurred())
		})
	}
}

func TestDefaultsOfTheCRDAndOfGoAgree(t *testing.T) {
	for _, spec := range []string{``, `spec: null`, `spec: {}`, `spec: {migrate: {}, replace: null, windows: [{start: "02:00", duration: 1h}]}`} {
		t.Run(spec, func(t *testing.T) {
			g := NewWithT(t)
			stored, err := tryPolicy(t, spec)
			g.Expect(err).NotTo(HaveOccurred())
			defaulted, written := decode[v1alpha1.EvacuationPolicy](t, stored), decode[v1alpha1.EvacuationPolicy](t, toJSON(t, "{"+spec+"}"))
			written.ObjectMeta = metav1.ObjectMeta{Name: defaulted.Name, CreationTimestamp: defaulted.CreationTimestamp}

			// Otherwise Go's defaults would be compared with themselves.
			s := defaulted.Spec
			g.Expect([]any{s.Strategies, s.MaxUnavailable, s.MaxSurge, s.Migrate.Timeout, s.Replace.Timeout, s.Drain.VolumeDetachTimeout, s.Notice, s.OnDeadline}).To(HaveEach(Not(BeZero())))
			g.Expect(policy.Resolve(defaulted)).To(Equal(policy.Resolve(written)))
		})
	}
}

func TestSamplesApply(t *testing.T) {
	paths, err := filepath.Glob("../../config/samples/*.yaml")
	NewWithT(t).Expect(paths, err).NotTo(BeEmpty())
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			g := NewWithT(t)
			document, err := os.ReadFile(path)
			g.Expect(err).NotTo(HaveOccurred())
			stored, err := send(t, dryRun(at(server.Post(), policies)), toJSON(t, string(document)))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(policy.Resolve(decode[v1alpha1.EvacuationPolicy](t, stored)).Fault).NotTo(HaveOccurred())
		})
	}
}
