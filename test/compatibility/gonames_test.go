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

func TestImportersCanNameEveryTypeThatIsPromised(t *testing.T) {
	g := NewWithT(t)
	for folder, file := range publicFiles() {
		for _, imported := range file.Imports {
			if name := strings.Trim(imported.Path.Value, `"`); strings.HasPrefix(name, module+"/internal/") {
				g.Expect(declaredIn(file)).NotTo(ContainElement(MatchRegexp(`\b%s\.[A-Z]`, path.Base(name))), "%s exports a type of %s", folder, name)
			}
		}
	}
}

// goNames has the values of constants too, and so the annotations and the reasons.
func goNames() (names []string) {
	for folder, file := range publicFiles() {
		for _, name := range declaredIn(file) {
			names = append(names, folder+": "+name)
		}
	}
	return names
}

// publicFiles yields each file with its folder.
func publicFiles() iter.Seq2[string, *ast.File] {
	root := must(harness.Path("."))
	return func(yield func(string, *ast.File) bool) {
		for _, pattern := range []string{"api/*/*.go", "controllers/*.go", "controllers/*/*.go", "pkg/*/*.go", "pkg/*/*/*.go", "config/*.go"} {
			for _, name := range must(filepath.Glob(filepath.Join(root, pattern))) {
				if strings.HasSuffix(name, "_test.go") || strings.Contains(name, "zz_generated") {
					continue
				}
				folder := filepath.ToSlash(must(filepath.Rel(root, filepath.Dir(name))))
				if !yield(folder, must(parser.ParseFile(token.NewFileSet(), name, nil, 0))) {
					return
				}
			}
		}
	}
}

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
			owner = strings.TrimPrefix(typeOf(function.Recv.List[0].Type), "*") + "."
		}
		if !function.Name.IsExported() || !ast.IsExported(owner+function.Name.Name) {
			return nil
		}
		return []string{owner + function.Name.Name + " " + typeOf(function.Type)}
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
		// A further method would break those who implement it, so all are one name.
		var methods []string
		for _, method := range t.Methods.List {
			if len(method.Names) == 0 {
				methods = append(methods, typeOf(method.Type))
			} else {
				methods = append(methods, method.Names[0].Name)
			}
		}
		names, fields = []string{spec.Name.Name + " has only " + strings.Join(methods, ", ")}, t.Methods.List
	}
	for _, field := range fields {
		for _, name := range field.Names {
			if name.IsExported() {
				names = append(names, spec.Name.Name+"."+name.Name+" "+typeOf(field.Type))
			}
		}
	}
	return names
}

// typeOf leaves out the names of parameters, which may change.
func typeOf(t ast.Expr) string {
	function, isFunction := t.(*ast.FuncType)
	if !isFunction {
		return types.ExprString(t)
	}
	list := func(fields *ast.FieldList) string {
		var each []string
		if fields != nil {
			for _, field := range fields.List {
				for range max(len(field.Names), 1) {
					each = append(each, typeOf(field.Type))
				}
			}
		}
		return "(" + strings.Join(each, ", ") + ")"
	}
	return "func" + list(function.Params) + " " + list(function.Results)
}
