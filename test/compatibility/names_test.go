package compatibility_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	_ "github.com/evacuator/evacuator/controllers/usercluster" // for its metrics
	"github.com/evacuator/evacuator/internal/command/audit"
	_ "github.com/evacuator/evacuator/internal/command/cloudpubsub" // for its metrics
	"github.com/evacuator/evacuator/internal/command/message"
	"github.com/evacuator/evacuator/internal/delivery"
	"github.com/evacuator/evacuator/internal/evacuation/metrics"
	"github.com/evacuator/evacuator/internal/plugin/cancel"
	"github.com/evacuator/evacuator/internal/plugin/doctor"
	"github.com/evacuator/evacuator/internal/plugin/drain"
	"github.com/evacuator/evacuator/internal/plugin/onboard"
	"github.com/evacuator/evacuator/internal/plugin/pause"
	"github.com/evacuator/evacuator/internal/plugin/plan"
	"github.com/evacuator/evacuator/internal/plugin/send"
	"github.com/evacuator/evacuator/internal/plugin/status"
	"github.com/evacuator/evacuator/internal/process/health"
	"github.com/evacuator/evacuator/test/harness"
)

// surfaces maps each file of a release's public names to the function that lists today's. Go names are
// checked by apidiff instead.
var surfaces = map[string]func() []string{
	"flags.txt":   func() []string { return slices.Concat(programFlags("manager"), programFlags("hub"), pluginFlags()) },
	"metrics.txt": metricNames,
	"fields.txt":  apiFields,
	"json.txt":    jsonKeys,
	"values.txt":  chartValues,
}

func TestEveryReleasedNameIsStillServed(t *testing.T) {
	for file, list := range surfaces {
		t.Run(file, func(t *testing.T) {
			today := list()
			forEachRelease(t, func(t *testing.T, r release) {
				released := strings.Split(strings.TrimSpace(string(r.read(file))), "\n")
				for _, name := range released {
					if !slices.Contains(today, name) {
						t.Errorf("gone or changed: %q", name)
					}
				}
			})
		})
	}
}

func output(program string, args ...string) string {
	ctx := context.Background()
	return string(must(exec.CommandContext(ctx, must(harness.Binary(ctx, program)), args...).Output()))
}

var flagHelp = regexp.MustCompile(`(?m)^  -(\S+).*\n.*?( \(default .*\))?$`)

func programFlags(program string) (names []string) {
	for _, match := range flagHelp.FindAllStringSubmatch(output(program, "--help"), -1) {
		names = append(names, program+" --"+match[1]+match[2])
	}
	return names
}

var completion = regexp.MustCompile(`(?m)^[a-z-]+`)

// pluginFlags lists the plugin's commands and flags. A command's own flag may become a global one.
func pluginFlags() (names []string) {
	complete := func(args ...string) []string {
		return completion.FindAllString(output("kubectl-evacuator", append([]string{"__complete"}, args...)...), -1)
	}
	for _, flag := range complete("options", "-") {
		names = append(names, "kubectl evacuator "+flag)
	}
	for _, command := range complete("") {
		names = append(names, "kubectl evacuator "+command)
		for _, flag := range complete(command, "-") {
			names = append(names, "kubectl evacuator "+command+" "+flag)
		}
	}
	return names
}

var description = regexp.MustCompile(`fqName: "(evacuator_\w+)".*variableLabels: \{(.*)\}\}`)

func metricNames() (names []string) {
	registry, descs := prometheus.NewRegistry(), make(chan *prometheus.Desc, 10_000)
	must(metrics.Register(registry))
	must(delivery.RegisterMetrics(registry))
	registry.MustRegister(health.NewConnectionMonitor(logr.Discard()))
	registry.Describe(descs)
	ctrlmetrics.Registry.(prometheus.Collector).Describe(descs)
	close(descs)
	for desc := range descs {
		if match := description.FindStringSubmatch(desc.String()); match != nil {
			names = append(names, match[1])
			for label := range strings.FieldsFuncSeq(match[2], func(r rune) bool { return r == ',' }) {
				names = append(names, match[1]+" has the label "+label)
			}
		}
	}
	return names
}

func ourCRDs(folder string) []*apiextensionsv1.CustomResourceDefinition {
	options := envtest.CRDInstallOptions{Paths: []string{must(harness.Path(folder))}, ErrorIfPathMissing: true}
	check(envtest.ReadCRDFiles(&options))
	return options.CRDs
}

func apiFields() (names []string) {
	var walk func(path string, field *apiextensionsv1.JSONSchemaProps)
	walk = func(path string, field *apiextensionsv1.JSONSchemaProps) {
		names = append(names, strings.TrimSpace(path+" "+field.Type))
		for _, value := range field.Enum {
			names = append(names, fmt.Sprintf("%s may be %s", path, value.Raw))
		}
		if field.Default != nil {
			names = append(names, fmt.Sprintf("%s defaults to %s", path, field.Default.Raw))
		}
		for name, child := range field.Properties {
			walk(path+"."+name, &child)
		}
		if field.Items != nil {
			walk(path+"[]", field.Items.Schema)
		}
	}
	for _, crd := range append(ourCRDs("config/crd/bases"), ourCRDs("config/crd/hub/bases")...) {
		for _, version := range crd.Spec.Versions {
			if version.Served {
				walk(version.Name+"/"+crd.Spec.Names.Kind, version.Schema.OpenAPIV3Schema)
			}
		}
	}
	return names
}

// jsonKeys are those of the annotations, the messages, the audit trail and the plugin's output.
func jsonKeys() (names []string) {
	var walk func(path string, t reflect.Type)
	walk = func(path string, t reflect.Type) {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || !strings.HasPrefix(t.PkgPath(), module) {
			return
		}
		for field := range t.Fields() {
			switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case key == "" && field.Anonymous:
				walk(path, field.Type)
			case key != "" && key != "-":
				names = append(names, path+"."+key)
				walk(path+"."+key, field.Type)
			}
		}
	}
	for name, t := range map[string]reflect.Type{
		"request": reflect.TypeFor[v1alpha1.RequestSet](), "answer": reflect.TypeFor[v1alpha1.Answer](),
		"message": reflect.TypeFor[message.Message](), "audit": reflect.TypeFor[audit.Line](),
		"cancel": reflect.TypeFor[cancel.Report](), "doctor": reflect.TypeFor[doctor.Report](), "drain": reflect.TypeFor[drain.Report](),
		"pause": reflect.TypeFor[pause.Report](), "plan": reflect.TypeFor[plan.Report](), "send": reflect.TypeFor[send.Report](),
		"status": reflect.TypeFor[status.Report](), "onboard": reflect.TypeFor[onboard.Report](),
	} {
		walk(name, t)
	}
	return names
}

type valuesSchema struct {
	Ref         string                  `json:"$ref"`
	Properties  map[string]valuesSchema `json:"properties"`
	Definitions map[string]valuesSchema `json:"definitions"`
}

func chartValues() (names []string) {
	var root valuesSchema
	var walk func(path string, schema valuesSchema)
	walk = func(path string, schema valuesSchema) {
		if name, isRef := strings.CutPrefix(schema.Ref, "#/definitions/"); isRef {
			schema = root.Definitions[name]
		}
		for name, child := range schema.Properties {
			names = append(names, path+name)
			walk(path+name+".", child)
		}
	}
	for _, file := range must(filepath.Glob(must(harness.Path("charts/*/values.schema.json")))) {
		root = valuesSchema{}
		check(yaml.Unmarshal(must(os.ReadFile(file)), &root))
		walk(filepath.Base(filepath.Dir(file))+" ", root)
	}
	return names
}
