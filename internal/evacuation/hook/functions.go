package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// value is a string, an int, a bool or a map of strings.
type value = any

// functions are all that a template may call. None loops, and the renderer limits what each returns.
var functions = map[string]func(args []value) (value, error){
	"and":   func(args []value) (value, error) { return firstThatIs(false, args) },
	"or":    func(args []value) (value, error) { return firstThatIs(true, args) },
	"not":   unary(func(v value) value { return !truth(v) }),
	"eq":    equal,
	"ne":    notEqual,
	"index": binary(func(labels map[string]string, key string) value { return labels[key] }),

	"lower":   unary(func(text string) value { return strings.ToLower(text) }),
	"upper":   unary(func(text string) value { return strings.ToUpper(text) }),
	"default": binary(func(fallback, text string) value { return cmp.Or(text, fallback) }),
	"trunc": binary(func(length int, text string) value {
		characters := []rune(text)
		return string(characters[:min(max(length, 0), len(characters))])
	}),
	"json": unary(func(text string) value {
		quoted, _ := json.Marshal(text) // Every string can be encoded.
		return string(quoted)
	}),
}

func truth(v value) bool {
	if labels, isMap := v.(map[string]string); isMap {
		return len(labels) > 0
	}
	return v != "" && v != 0 && v != false
}

// firstThatIs returns the first argument whose truth value is the wanted one, or else the last
// argument.
func firstThatIs(wanted bool, args []value) (value, error) {
	if len(args) == 0 {
		return nil, errors.New("it takes an argument")
	}
	if i := slices.IndexFunc(args, func(v value) bool { return truth(v) == wanted }); i >= 0 {
		return args[i], nil
	}
	return args[len(args)-1], nil
}

// equal reports whether the first argument is among the others.
func equal(args []value) (value, error) {
	if len(args) < 2 {
		return nil, errors.New("it takes two arguments or more")
	}
	for _, other := range args[1:] {
		if kind := kindOf(other); kind != kindOf(args[0]) || kind == kindOf(map[string]string{}) {
			return nil, fmt.Errorf("it cannot compare %s with %s", kindOf(args[0]), kind)
		}
		if other == args[0] {
			return true, nil
		}
	}
	return false, nil
}

func notEqual(args []value) (value, error) {
	if len(args) != 2 {
		return nil, errors.New("it takes two arguments")
	}
	same, err := equal(args)
	return same == false, err
}

func unary[A value](function func(A) value) func([]value) (value, error) {
	return func(args []value) (value, error) {
		if len(args) != 1 {
			return nil, errors.New("it takes one argument")
		}
		a, err := argument[A](args[0])
		return function(a), err
	}
}

func binary[A, B value](function func(A, B) value) func([]value) (value, error) {
	return func(args []value) (value, error) {
		if len(args) != 2 {
			return nil, errors.New("it takes two arguments")
		}
		a, firstErr := argument[A](args[0])
		b, secondErr := argument[B](args[1])
		return function(a, b), cmp.Or(firstErr, secondErr)
	}
}

func argument[T value](given value) (T, error) {
	typed, fits := given.(T)
	if !fits {
		return typed, fmt.Errorf("it was given %s in the place of %s", kindOf(given), kindOf(typed))
	}
	return typed, nil
}

func kindOf(v value) string {
	switch v.(type) {
	case string:
		return "a text"
	case int:
		return "a number"
	case bool:
		return "a truth value"
	default:
		return "a map"
	}
}
