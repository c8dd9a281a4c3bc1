// Command reference writes docs/reference. The prose is in pages/, and the
// tables come from the code and the CRDs. Run it in the repository's root.
package main

import (
	"bytes"
	"embed"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

const outputDir = "docs/reference"

//go:embed pages
var pages embed.FS

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	api, err := readPackage("api/v1alpha1")
	if err != nil {
		return err
	}
	templates, err := template.New("").Funcs(template.FuncMap{
		"flags":     flagTable,
		"fields":    fieldTable,
		"metrics":   metricTable,
		"undoNotes": undoNotes,
		"limit":     limit,
		"values":    api.valueTable,
		"reasons":   api.reasonTables,
		"members":   api.memberTable,
	}).ParseFS(pages, "pages/*.md")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(outputDir, 0o750); err != nil {
		return err
	}
	for _, page := range templates.Templates() {
		text := bytes.NewBufferString("<!-- Written by `make generate` from hack/reference/pages/" + page.Name() + " and the code. -->\n\n")
		if err := page.Execute(text, nil); err != nil {
			return err
		}
		if page.Name() == "annotations.md" {
			if err := checkAnnotations(text.String()); err != nil {
				return err
			}
		}
		if err := os.WriteFile(filepath.Join(outputDir, page.Name()), text.Bytes(), 0o644); err != nil { //nolint:gosec // Docs are public.
			return err
		}
	}
	return nil
}

// table is a Markdown table whose first row is the header.
type table [][]string

func (t table) String() string {
	var lines []string
	for i, row := range t {
		var line strings.Builder
		for _, cell := range row {
			fmt.Fprintf(&line, "| %s ", strings.ReplaceAll(strings.Join(strings.Fields(cell), " "), "|", `\|`))
		}
		if lines = append(lines, line.String()+"|"); i == 0 {
			lines = append(lines, strings.Repeat("|---", len(row))+"|")
		}
	}
	return strings.Join(lines, "\n")
}

func code(texts ...string) string {
	if strings.Join(texts, "") == "" {
		return ""
	}
	return "`" + strings.Join(texts, "`, `") + "`"
}
