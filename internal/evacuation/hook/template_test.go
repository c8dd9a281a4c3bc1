package hook

import (
	"strings"
	"testing"
	"text/template"

	"pgregory.net/rapid"
)

func expression(depth int) *rapid.Generator[string] {
	atom := rapid.SampledFrom([]string{`""`, `"a"`, `"B"`, `0`, `2`, `true`, `false`, `.Host`, `.Outcome`, `.Node.Labels`, `.Node.Labels.a`, `.VMI.Labels`, `.VMI.Labels.a`, `.Values.v`})
	if depth == 0 {
		return atom
	}
	return rapid.OneOf(atom, rapid.Custom(func(t *rapid.T) string {
		name := rapid.SampledFrom([]string{"and", "or", "not", "eq", "ne", "index"}).Draw(t, "function")
		args := rapid.SliceOfN(expression(depth-1), 1, 3).Draw(t, "arguments")
		if last := len(args) - 1; rapid.Bool().Draw(t, "piped") {
			return "(" + args[last] + " | " + name + " " + strings.Join(args[:last], " ") + ")"
		}
		return "(" + name + " " + strings.Join(args, " ") + ")"
	}))
}

// The renderer may refuse more than text/template does, such as a mistake in a branch that is not taken.
func TestWhatIsRenderedIsWhatTextTemplateWouldRender(t *testing.T) {
	fields := Fields{Host: "a", Node: Object{Labels: map[string]string{"a": "B"}}, Values: map[string]value{"v": ""}}
	compared := 0
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			text := "{{ if " + expression(2).Draw(t, "condition") + " }} {{- " + expression(2).Draw(t, "then") + " }}{{ else }} no{{ end }}"
			got, refusal := newRenderer(fields).fill(text)
			if refusal != nil {
				continue
			}
			compared++
			var want strings.Builder
			if err := template.Must(template.New("").Option("missingkey=zero").Parse(text)).Execute(&want, fields); err != nil || got != want.String() {
				t.Fatalf("%s gives %q, want %q, %v", text, got, want.String(), err)
			}
		}
	})
	if compared < 100 {
		t.Errorf("only %d templates were rendered", compared)
	}
}
