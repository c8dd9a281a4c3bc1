package hook

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
)

func evacuation() *v1alpha1.Evacuation {
	return &v1alpha1.Evacuation{
		ObjectMeta: metav1.ObjectMeta{Name: "vm-1", UID: "record-uid"},
		Spec:       v1alpha1.EvacuationSpec{VMI: v1alpha1.Reference{Name: "vm", UID: "vmi-uid"}, Host: "host-7"},
		Status: v1alpha1.EvacuationStatus{
			Node: &v1alpha1.Reference{Name: "node-a", UID: "node-uid"}, Outcome: v1alpha1.OutcomeReplaced,
			HookLabels: &v1alpha1.HookLabels{Node: map[string]string{"topology.kubernetes.io/zone": "north"}},
		},
	}
}

const structuredValues = `{"retries": 3, "off": false, "chat": {"rooms": ["ops", "{{ .Host }}"], "none": null}}`

func hookOf(resource string) *v1alpha1.Hook {
	raw, err := yaml.YAMLToJSON([]byte(resource))
	if err != nil {
		panic(err)
	}
	return &v1alpha1.Hook{
		Name: "note", ServiceAccount: v1alpha1.ServiceAccountReference{Namespace: "hooks", Name: "runner"},
		Values: map[string]string{"quote": `say "hi"`}, StructuredValues: &runtime.RawExtension{Raw: []byte(structuredValues)},
		Resources: []runtime.RawExtension{{Raw: raw}, {Raw: raw}},
	}
}

func configMapWith(template string) string {
	quoted, _ := json.Marshal(template)
	return `{"apiVersion": "v1", "kind": "ConfigMap", "data": {"text": ` + string(quoted) + `}}`
}

func TestTemplates(t *testing.T) {
	for template, want := range map[string]string{
		`{{ .Evacuation.Name }} {{ .VMI.UID }} {{ .Node.Name }} {{ .Host }}`:                "vm-1 vmi-uid node-a host-7",
		`{{ index .Node.Labels "topology.kubernetes.io/zone" | upper }}`:                    "NORTH",
		`[{{ .Machine.Name }}{{ .VMI.Labels.md }}{{ index .Machine.Labels "a" }}]`:          "[]",
		`{{ .Machine.Name | default "none" }}`:                                              "none",
		`{{ .Outcome | lower | trunc 4 }}{{ trunc 99 "é" }}{{ trunc -1 "x" }}`:              "replé",
		`{{ json .Values.quote }}`:                                                          `"say \"hi\""`,
		`{{ if eq .Outcome "Forced" }}!{{ else if not .Machine.UID }}?{{ end }}`:            "?",
		`{{ .Values.retries }} {{ index .Values.chat.rooms 0 }} {{ eq .Values.retries 3 }}`: "3 ops true",
		`{{ json .Values.chat.rooms }}{{ index .Values.chat "none" }}`:                      `["ops","{{ .Host }}"]`,
		`{{ .Values.retries | json }}`:                                                      "3",
		`{{ not .Values.off }}`:                                                             "true",
		"":                                                                                  "",
	} {
		object, err := Render(evacuation(), hookOf(configMapWith(template)), 0)
		g := NewWithT(t)
		g.Expect(err).NotTo(HaveOccurred(), template)
		g.Expect(object.Object["data"]).To(HaveKeyWithValue("text", want))
	}
}

func TestWhatIsRefusedWhenThePolicyIsApplied(t *testing.T) {
	const configMap = "apiVersion: v1\nkind: ConfigMap\n"
	for resource, want := range map[string]string{
		configMapWith(`{{ .Node.Name`):                                                                       `"data.text": it is not a valid template`,
		configMapWith(`{{ .VMI.Annotations }}`):                                                              `there is no field ".VMI.Annotations"`,
		configMapWith(`{{ if false }}{{ .Node.Title }}{{ end }}`):                                            `there is no field ".Node.Title"`,
		configMapWith(`{{ .Values.missing }}`):                                                               `there is no field ".Values.missing"`,
		configMapWith(`{{ .Values.retries.more }}`):                                                          `there is no field ".Values.retries.more"`,
		configMapWith(`{{ index .Values.chat.rooms 2 }}`):                                                    "the list has no item 2",
		configMapWith(`{{ eq .Values.chat.rooms .Values.chat.rooms }}`):                                      "it cannot compare a list with a list",
		configMapWith(`{{ range 1000000000 }}x{{ end }}`):                                                    "is not allowed: a template has only fields, if and functions",
		configMapWith(`{{ . }}`):                                                                             "is not allowed",
		configMapWith(`{{ define "a" }}{{ template "a" }}{{ end }}`):                                         "define and block are not allowed",
		configMapWith(`{{ and` + strings.Repeat(" (.Host"+strings.Repeat(" | json", 15)+")", 99) + ` "" }}`): "it renders to more than the limit of 256 KiB",
		configMapWith(`{{ $x := .Host }}`):                                                                   "variables are not allowed",
		configMapWith(`{{ printf "%999999999d" 1 }}`):                                                        `the function "printf" is not allowed`,
		configMapWith(`{{ env "HOME" }}`):                                                                    `the function "env" is not allowed`,
		configMapWith(`{{ trunc .Host 3 }}`):                                                                 "the function trunc is misused: it was given a text in the place of a number",
		configMapWith(`{{ .Host` + strings.Repeat(" | json", 40) + ` }}`):                                    "it renders to more than the limit of 256 KiB",
		configMapWith(strings.Repeat("x", MaxTemplateBytes)):                                                 "and the limit is 64 KiB",
		"kind: ConfigMap":                                      "it needs an apiVersion and a kind",
		"{apiVersion: v1, kind: '{{ .Host }}'}":                "with no template in them",
		configMap + "data: {'{{ .Host }}': x}":                 "only values are rendered",
		configMap + "metadata: {namespace: kube-system}":       "metadata.namespace must be that of the service account, hooks",
		configMap + "metadata: {generateName: a-}":             "could make a second copy",
		configMap + "metadata: {ownerReferences: [{name: a}]}": "the Evacuation is the owner",
		configMap + "metadata: {labels: {a: 1}}":               "a value of the wrong type",
		configMap + "metadata: []":                             "a value of the wrong type",
		configMap + "metadata: {name: ../secrets/a}":           "is not a valid name",
	} {
		NewWithT(t).Expect(Check(&policy.Hook{Hook: *hookOf(resource)}, "spec.hooks[0]", []string{"hooks"})).To(
			MatchError(And(HavePrefix("spec.hooks[0].resources[0]: "), ContainSubstring(want))))
	}
	NewWithT(t).Expect(Check(&policy.Hook{Hook: *hookOf(configMap)}, "spec.hooks[0]", nil)).To(
		MatchError("spec.hooks[0].serviceAccount: hooks may not act in namespace hooks; add it to the manager's --hook-namespaces"))
}

func TestRenderingStopsAtItsDeadline(t *testing.T) {
	late := newRenderer(Fields{})
	late.deadline = time.Now().Add(-time.Second)
	_, err := late.fill("text")
	NewWithT(t).Expect(err).To(MatchError(errTooSlow))
}

func TestNamesLabelsAndOwner(t *testing.T) {
	g := NewWithT(t)
	unnamed := hookOf("{apiVersion: v1, kind: ConfigMap, metadata: {labels: {team: db, evacuator.dev/hook: forged}}}")
	nameOf := func(e *v1alpha1.Evacuation, index int) string {
		object, err := Render(e, unnamed, index)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(object.GetNamespace()).To(Equal("hooks"))
		g.Expect(object.GetLabels()).To(Equal(map[string]string{"team": "db", v1alpha1.HookLabel: "note", v1alpha1.EvacuationLabel: string(e.UID)}))
		g.Expect(metav1.IsControlledBy(object, e)).To(BeTrue())
		return object.GetName()
	}
	later := evacuation()
	later.UID = "another"
	g.Expect(nameOf(evacuation(), 0)).To(And(HavePrefix("note-"), Equal(nameOf(evacuation(), 0)), Not(Equal(nameOf(evacuation(), 1))), Not(Equal(nameOf(later, 0)))))

	named, err := Render(evacuation(), hookOf("{apiVersion: v1, kind: ConfigMap, metadata: {name: 'for-{{ .Evacuation.Name }}'}}"), 0)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(named.GetName()).To(Equal("for-vm-1"))
}

func TestTextStaysText(t *testing.T) {
	pieces := []string{"{{ .Host }}", "{{", "\nkind: Secret\n", `","admin":"`, "}}", "\\", ": ", "\x1b", "<no value>"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(pieces), rapid.StringN(0, 8, -1))).Draw(t, "text"), "")
		e, hook := evacuation(), hookOf(configMapWith(`{{ index .Node.Labels "note" }}{{ .Values.note }}`))
		e.Status.HookLabels.Node["note"], hook.Values["note"] = text, text
		object, err := Render(e, hook, 0)
		g := NewWithT(t)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(object.Object).To(And(HaveLen(4), HaveKeyWithValue("kind", "ConfigMap"), HaveKeyWithValue("data", map[string]any{"text": text + text})))
	})
}

func TestAValueThatStandsAloneKeepsItsType(t *testing.T) {
	g := NewWithT(t)
	object, err := Render(evacuation(), hookOf(`{apiVersion: v1, kind: Ticket, spec: {retries: "{{ .Values.retries }}", rooms: "{{ .Values.chat.rooms }}"}}`), 0)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(object.Object["spec"]).To(Equal(map[string]any{"retries": int64(3), "rooms": []any{"ops", "{{ .Host }}"}}))

	large := hookOf(`{apiVersion: v1, kind: Ticket, spec: [` + strings.Repeat(`"{{ .Values.list }}", `, 300) + `]}`)
	large.StructuredValues.Raw = []byte(`{"list": ["` + strings.Repeat("x", 1000) + `"]}`)
	_, err = Render(evacuation(), large, 0)
	g.Expect(err).To(MatchError(errTooLarge))
}

func TestWhatIsCopiedFromTheNode(t *testing.T) {
	g, e := NewWithT(t), evacuation()
	e.Status.HookLabels.Node = map[string]string{"topology.kubernetes.io/zone": "north", "team": "web", "tier": "1", "evacuator.dev/x": "y"}
	e.Status.HookLabels.NodeAnnotations = map[string]string{"owner": "{{ .Host }}", "owner-2": "for another hook"}
	hook := hookOf("{apiVersion: v1, kind: ConfigMap, metadata: {labels: {team: db}}}")
	hook.CopyFromNode = &v1alpha1.NodeMetadataKeys{Labels: []v1alpha1.KeyPattern{"topology.kubernetes.io/*", "team", "absent", "e*"}, Annotations: []v1alpha1.KeyPattern{"owner"}}
	object, err := Render(e, hook, 0)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(object.GetLabels()).To(Equal(map[string]string{"topology.kubernetes.io/zone": "north", "team": "db", v1alpha1.HookLabel: "note", v1alpha1.EvacuationLabel: "record-uid"}))
	g.Expect(object.GetAnnotations()).To(Equal(map[string]string{"owner": "{{ .Host }}"}))
}

func TestALargeStatusLosesItsLargestFields(t *testing.T) {
	g := NewWithT(t)
	status, truncated := ownStatus(&unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"log": strings.Repeat("x", maxStatusBytes), "ticket": "CHG-1"}}})
	g.Expect(status.Raw).To(MatchJSON(`{"ticket": "CHG-1"}`))
	g.Expect(truncated).To(BeTrue())
	g.Expect(ownStatus(&unstructured.Unstructured{Object: map[string]any{"status": "odd"}})).To(BeNil())
}
