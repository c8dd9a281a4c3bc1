package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// value is a map of labels, or what JSON decodes to: a string, an int64, a float64, a bool, a list or a map.
type value = any

// functions are all that a template may call. None loops, and the renderer limits what each returns.
var functions = map[string]func(args []value) (value, error){
	"and":   func(args []value) (value, error) { return firstThatIs(false, args) },
	"or":    func(args []value) (value, error) { return firstThatIs(true, args) },
	"not":   unary(func(v value) value { return !truth(v) }),
	"eq":    equal,
	"ne":    notEqual,
	"index": index,

	"lower":   unary(func(text string) value { return strings.ToLower(text) }),
	"upper":   unary(func(text string) value { return strings.ToUpper(text) }),
	"default": binary(func(fallback, text string) value { return cmp.Or(text, fallback) }),
	"trunc": binary(func(length int64, text string) value {
		characters := []rune(text)
		return string(characters[:min(max(length, 0), int64(len(characters)))])
	}),
	"json": unary(func(v value) value { return string(encode(v)) }),
}

func encode(v value) []byte {
	text, _ := json.Marshal(v) // Every value has come from JSON, or from a template's text.
	return text
}

func truth(v value) bool {
	switch v := v.(type) {
	case map[string]string:
		return len(v) > 0
	case map[string]value:
		return len(v) > 0
	case []value:
		return len(v) > 0
	default:
		return v != "" && v != int64(0) && v != 0.0 && v != false
	}
}

// index gives an empty text for a key that a map lacks.
func index(args []value) (value, error) {
	if len(args) != 2 {
		return nil, errors.New("it takes two arguments")
	}
	switch collection := args[0].(type) {
	case []value:
		i, err := argument[int64](args[1])
		if err != nil || i < 0 || i >= int64(len(collection)) {
			return nil, cmp.Or(err, fmt.Errorf("the list has no item %d", i))
		}
		return orEmpty(collection[i]), nil
	case map[string]value:
		key, err := argument[string](args[1])
		return orEmpty(collection[key]), err
	default:
		return binary(func(labels map[string]string, key string) value { return labels[key] })(args)
	}
}

func orEmpty(v value) value {
	if v == nil {
		return ""
	}
	return v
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
		if kind := kindOf(other); kind != kindOf(args[0]) || kind == aMap || kind == aList {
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

const aMap, aList = "a map", "a list"

func kindOf(v value) string {
	switch v.(type) {
	case string:
		return "a text"
	case int64:
		return "a number"
	case float64:
		return "a fraction"
	case []value:
		return aList
	case bool:
		return "a truth value"
	default:
		return aMap
	}
}
