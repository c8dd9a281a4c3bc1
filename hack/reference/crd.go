package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

// knownTypes are Kubernetes types that readers know, so the tables do not list their fields.
var knownTypes = map[string]string{"nodeSelector": "label selector", "hostSelector": "label selector", "conditions": "list of conditions", "spec": "[policy spec](#policy-spec)"}

// fieldTable describes the spec or the status of a CRD.
func fieldTable(plural, part string) (table, error) {
	name := "evacuator.dev_" + plural + ".yaml"
	data, err := fs.ReadFile(os.DirFS("config/crd/bases"), name)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = fs.ReadFile(os.DirFS("config/crd/hub/bases"), name)
	}
	if err != nil {
		return nil, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(data, &crd); err != nil {
		return nil, err
	}
	root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties[part]
	return append(table{{"Field", "Type", "Meaning"}}, fieldRows("", &root)...), nil
}

func fieldRows(prefix string, parent *schema) table {
	var rows table
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field := parent.Properties[name]
		kind, known := knownTypes[name]
		if !known {
			kind = typeOf(&field)
		}
		text := meaning(field.Description)
		if !known {
			text += limits(&field)
		}
		if slices.Contains(parent.Required, name) {
			text += " Required."
		}
		rows = append(rows, []string{code(prefix + name), kind, text})
		switch {
		case known:
		case field.Items != nil:
			rows = append(rows, fieldRows(prefix+name+"[].", field.Items.Schema)...)
		default:
			rows = append(rows, fieldRows(prefix+name+".", &field)...)
		}
	}
	return rows
}

func typeOf(field *schema) string {
	switch {
	case field.Items != nil && len(field.Items.Schema.Properties) > 0:
		return "list"
	case field.Items != nil:
		return "list of " + typeOf(field.Items.Schema)
	case len(field.Enum) > 0:
		var values []string
		for _, value := range field.Enum {
			values = append(values, bare(&value))
		}
		return code(values...)
	case field.XIntOrString:
		return "number or percentage"
	case field.Format == "date-time":
		return "time"
	case len(field.XValidations) > 0 && strings.Contains(field.XValidations[0].Rule, "duration(self)"):
		return "duration"
	default:
		return field.Type
	}
}

// limits returns a field's default and its validation rules, worded as the API server words a refusal.
func limits(field *schema) string {
	text := ""
	for _, rule := range field.XValidations {
		if kind := typeOf(field); strings.HasPrefix(rule.Message, "must") && kind != "time" && kind != "duration" {
			text += " It " + rule.Message + "."
		}
	}
	if field.MaxItems != nil && field.XListType != nil && *field.XListType == "atomic" && len(field.Items.Schema.Enum) == 0 {
		text += fmt.Sprintf(" At most %d.", *field.MaxItems)
	}
	if field.Default != nil && field.Type != "object" {
		text += " Default: " + code(bare(field.Default)) + "."
	}
	return text
}

func bare(value *apiextensionsv1.JSON) string {
	return strings.NewReplacer(`"`, "", ",", ", ").Replace(string(value.Raw))
}
