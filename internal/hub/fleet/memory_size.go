package fleet

import (
	"reflect"
	"time"
)

// A map takes its memory in groups of slots, of which up to half may be empty.
const (
	mapHeaderBytes = 48
	mapGroupSlots  = 8
)

var timeType = reflect.TypeFor[time.Time]()

// memorySize returns about how many bytes a decoded object takes. Such an object has no cycles.
func memorySize(object any) int { return referencedSize(reflect.ValueOf(object)) }

// referencedSize counts what the value points to, and not the value itself.
func referencedSize(value reflect.Value) (size int) {
	switch value.Kind() {
	case reflect.String:
		return value.Len()
	case reflect.Pointer, reflect.Interface:
		if !value.IsNil() {
			size = int(value.Elem().Type().Size()) + referencedSize(value.Elem())
		}
	case reflect.Struct:
		// All times share their time zones.
		for i := 0; i < value.NumField() && value.Type() != timeType; i++ {
			size += referencedSize(value.Field(i))
		}
	case reflect.Slice:
		element := value.Type().Elem()
		size = value.Cap() * int(element.Size())
		for i := 0; i < value.Len() && element.Kind() != reflect.Uint8; i++ {
			size += referencedSize(value.Index(i))
		}
	case reflect.Map:
		if !value.IsNil() {
			size = mapHeaderBytes + max(mapGroupSlots, 2*value.Len())*int(value.Type().Key().Size()+value.Type().Elem().Size())
		}
		for key, entry := range value.Seq2() {
			size += referencedSize(key) + referencedSize(entry)
		}
	}
	return size
}
