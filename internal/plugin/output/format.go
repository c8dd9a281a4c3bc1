package output

import (
	"bytes"
	"encoding/json"
	"errors"

	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/evacuator/evacuator/internal/phrase"
)

// Format is the value of --output. The zero Format prints tables and text.
type Format string

// The formats for scripts.
const (
	JSON Format = "json"
	YAML Format = "yaml"
)

// Set implements pflag.Value.
func (f *Format) Set(value string) error {
	if format := Format(value); format != JSON && format != YAML {
		return errors.New("use json or yaml")
	}
	*f = Format(value)
	return nil
}

// String implements pflag.Value.
func (f *Format) String() string { return string(*f) }

// Type implements pflag.Value.
func (*Format) Type() string { return "format" }

// Report is what a command found. It is marshalled for -o json and -o yaml, and drawn otherwise.
type Report interface {
	Draw(*Page)
}

// Report prints a report in a format.
//
// JSON and YAML carry the true values. Control and invisible characters are written as the
// format's own escapes, so that they cannot act on a terminal. cli-runtime's printers are not
// used, because they let some of those characters through.
func (p *Printer) Report(format Format, report Report) error {
	if format == "" {
		return p.Print(report.Draw)
	}
	document, err := encodeJSON(report)
	if err == nil && format == YAML {
		document, err = jsonToYAML(document)
	}
	if err != nil {
		return err
	}
	_, err = p.Write(document)
	return err
}

func encodeJSON(report Report) ([]byte, error) {
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(report)
	return phrase.EscapeJSON(document.Bytes()), err
}

func jsonToYAML(document []byte) ([]byte, error) {
	var value any
	// Unlike encoding/json, this keeps whole numbers as integers.
	if err := utiljson.Unmarshal(document, &value); err != nil {
		return nil, err
	}
	var converted bytes.Buffer
	encoder := yaml.NewEncoder(&converted)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := errors.Join(encoder.Encode(quoteUnprintable(value)), encoder.Close())
	return converted.Bytes(), err
}

// quoteUnprintable double-quotes each string that has a control or invisible character.
// Printer.Write spells those as escapes such as \u202e, which YAML reads only in double quotes.
func quoteUnprintable(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			value[key] = quoteUnprintable(item)
		}
	case []any:
		for i, item := range value {
			value[i] = quoteUnprintable(item)
		}
	case string:
		if Clean(value) != value {
			return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: value}
		}
	}
	return value
}
