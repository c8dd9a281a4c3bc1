package hook

import (
	"errors"
	"fmt"
	"strings"
	"text/template/parse"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evacuator/evacuator/internal/phrase"
)

// The limits for one resource.
const (
	MaxTemplateBytes = 64 << 10
	maxRenderedBytes = 256 << 10
	maxRenderTime    = time.Second

	maxIntermediateBytes = 8 * maxRenderedBytes
)

var (
	errTooLarge = fmt.Errorf("it renders to more than the limit of %d KiB", maxRenderedBytes>>10)
	errTooSlow  = fmt.Errorf("rendering it takes more than the limit of %s", maxRenderTime)
)

// renderer fills in the strings of one resource, within the limits.
//
// It uses text/template's parser but not its executor. The executor calls methods by reflection, which
// would make the linker keep every method of every type in the manager.
type renderer struct {
	fields Fields
	left   int
	// intermediateBytes counts what functions have returned, which takes memory even if it is never
	// written.
	intermediateBytes int
	deadline          time.Time
}

func newRenderer(fields Fields) *renderer {
	return &renderer{fields: fields, left: maxRenderedBytes, deadline: time.Now().Add(maxRenderTime)}
}

// fill renders one string. The result is never parsed again, so it stays text whatever it holds. Only a
// string that is nothing but one of the hook's own values becomes that value, with its type.
func (r *renderer) fill(text string) (value, error) {
	tree, defined := parse.New(""), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", defined); err != nil {
		return "", fmt.Errorf("it is not a valid template: %s", phrase.Quote(strings.TrimPrefix(err.Error(), "template: :")))
	}
	if len(defined) > 1 || defined[""] != tree {
		return "", errors.New("define and block are not allowed")
	}
	if given := r.onlyValue(tree.Root); given != nil {
		size := string(encode(given))
		err := r.checkLimits(size)
		r.left -= len(size)
		return runtime.DeepCopyJSONValue(given), err
	}
	filled, err := r.list(tree.Root)
	r.left -= len(filled)
	return filled, err
}

// onlyValue returns nil unless the template has the form {{ .Values.key }}.
func (r *renderer) onlyValue(root *parse.ListNode) value {
	if len(root.Nodes) != 1 {
		return nil
	}
	action, isAction := root.Nodes[0].(*parse.ActionNode)
	if !isAction || len(action.Pipe.Decl) > 0 || len(action.Pipe.Cmds) != 1 || len(action.Pipe.Cmds[0].Args) != 1 {
		return nil
	}
	if field, isField := action.Pipe.Cmds[0].Args[0].(*parse.FieldNode); isField && len(field.Ident) > 1 && field.Ident[0] == "Values" {
		return r.fields.at(field.Ident)
	}
	return nil
}

func (r *renderer) checkLimits(text string) error {
	switch {
	case len(text) > r.left || r.intermediateBytes > maxIntermediateBytes:
		return errTooLarge
	case time.Now().After(r.deadline):
		return errTooSlow
	default:
		return nil
	}
}

func (r *renderer) list(list *parse.ListNode) (string, error) {
	if list == nil {
		return "", nil
	}
	var out strings.Builder
	for _, node := range list.Nodes {
		part, err := r.evaluate(node)
		if err != nil {
			return "", err
		}
		fmt.Fprint(&out, part)
		if err := r.checkLimits(out.String()); err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

// evaluate allows a template nothing but fields, conditions and our functions.
func (r *renderer) evaluate(node parse.Node) (value, error) {
	switch node := node.(type) {
	case *parse.TextNode:
		return string(node.Text), nil
	case *parse.StringNode:
		return node.Text, nil
	case *parse.BoolNode:
		return node.True, nil
	case *parse.NumberNode:
		if node.IsInt {
			return node.Int64, nil
		}
	case *parse.FieldNode:
		if field := r.fields.at(node.Ident); field != nil {
			return field, nil
		}
		return nil, fmt.Errorf("there is no field %s", phrase.Quote(node.String()))
	case *parse.ActionNode:
		return r.pipe(node.Pipe)
	case *parse.PipeNode:
		return r.pipe(node)
	case *parse.IfNode:
		return r.choose(node)
	}
	return nil, fmt.Errorf("%s is not allowed: a template has only fields, if and functions", phrase.Quote(node.String()))
}

// choose renders both branches, so that a trial run finds a mistake in either.
func (r *renderer) choose(node *parse.IfNode) (value, error) {
	condition, err := r.pipe(node.Pipe)
	if err != nil {
		return nil, err
	}
	then, err := r.list(node.List)
	if err != nil {
		return nil, err
	}
	otherwise, err := r.list(node.ElseList)
	if truth(condition) {
		return then, err
	}
	return otherwise, err
}

func (r *renderer) pipe(pipe *parse.PipeNode) (result value, err error) {
	if len(pipe.Decl) > 0 {
		return nil, errors.New("variables are not allowed")
	}
	for _, command := range pipe.Cmds {
		if result, err = r.command(command.Args[0], command.Args[1:], result); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// command takes what is piped into it as its last argument, unless that is nil.
func (r *renderer) command(head parse.Node, rest []parse.Node, piped value) (value, error) {
	name, isCall := head.(*parse.IdentifierNode)
	switch {
	case !isCall && (len(rest) > 0 || piped != nil):
		return nil, fmt.Errorf("%s is not a function, and takes no argument", phrase.Quote(head.String()))
	case !isCall:
		return r.evaluate(head)
	case functions[name.Ident] == nil:
		return nil, fmt.Errorf("the function %s is not allowed", phrase.Quote(name.Ident))
	}
	var args []value
	for _, node := range rest {
		arg, err := r.evaluate(node)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	if piped != nil {
		args = append(args, piped)
	}
	result, err := functions[name.Ident](args)
	if err != nil {
		return nil, fmt.Errorf("the function %s is misused: %w", name.Ident, err)
	}
	text, _ := result.(string)
	r.intermediateBytes += len(text)
	return result, r.checkLimits(text)
}
