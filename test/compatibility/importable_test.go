package compatibility_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"iter"
	"path"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/test/harness"
)

const module = "github.com/evacuator/evacuator"

func TestNoExportedNameUsesAnInternalType(t *testing.T) {
	g := NewWithT(t)
	for folder, file := range publicFiles() {
		for _, imported := range file.Imports {
			if name := strings.Trim(imported.Path.Value, `"`); strings.HasPrefix(name, module+"/internal/") {
				g.Expect(declaredIn(file)).NotTo(ContainElement(MatchRegexp(`\b%s\.[A-Z]`, path.Base(name))), "%s exports a type of %s", folder, name)
			}
		}
	}
}

// publicFiles yields each Go file of the public packages, with its folder.
func publicFiles() iter.Seq2[string, *ast.File] {
	return func(yield func(string, *ast.File) bool) {
		for _, folder := range publicPackages() {
			for _, name := range must(filepath.Glob(filepath.Join(must(harness.Path(folder)), "*.go"))) {
				if strings.HasSuffix(name, "_test.go") || strings.Contains(name, "zz_generated") {
					continue
				}
				if !yield(folder, must(parser.ParseFile(token.NewFileSet(), name, nil, 0))) {
					return
				}
			}
		}
	}
}

// declaredIn spells out each exported name of the file, with its type or value.
func declaredIn(file *ast.File) (names []string) {
	for _, declaration := range file.Decls {
		names = append(names, declared(declaration)...)
	}
	return names
}

func declared(declaration ast.Decl) (names []string) {
	if function, isFunction := declaration.(*ast.FuncDecl); isFunction {
		owner := ""
		if function.Recv != nil {
			owner = strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*") + "."
		}
		if !function.Name.IsExported() || !ast.IsExported(owner+function.Name.Name) {
			return nil
		}
		return []string{owner + function.Name.Name + " " + types.ExprString(function.Type)}
	}
	for _, spec := range declaration.(*ast.GenDecl).Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			for i, name := range spec.Names {
				if !name.IsExported() {
					continue
				}
				value := ""
				if declaration.(*ast.GenDecl).Tok == token.CONST && i < len(spec.Values) {
					value = " = " + types.ExprString(spec.Values[i])
				}
				names = append(names, name.Name+value)
			}
		case *ast.TypeSpec:
			if spec.Name.IsExported() {
				names = append(append(names, "type "+spec.Name.Name), members(spec)...)
			}
		}
	}
	return names
}

func members(spec *ast.TypeSpec) (names []string) {
	var fields []*ast.Field
	switch t := spec.Type.(type) {
	case *ast.StructType:
		fields = t.Fields.List
	case *ast.InterfaceType:
		fields = t.Methods.List
		for _, method := range fields {
			if len(method.Names) == 0 {
				names = append(names, spec.Name.Name+" embeds "+types.ExprString(method.Type))
			}
		}
	}
	for _, field := range fields {
		for _, name := range field.Names {
			if name.IsExported() {
				names = append(names, spec.Name.Name+"."+name.Name+" "+types.ExprString(field.Type))
			}
		}
	}
	return names
}
