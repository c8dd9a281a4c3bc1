package v1alpha1

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"
)

// Hook.Values is promised to importers as a map of strings, while the API's field holds any JSON. So two
// Go fields share that one.

// plainHook is a Hook without the methods of this file.
type plainHook Hook

// AllValues returns Values and StructuredValues as one JSON object, or nil if there are none.
func (h *Hook) AllValues() ([]byte, error) {
	all, err := membersOf(h.StructuredValues)
	if err != nil {
		return nil, err
	}
	for key, text := range h.Values {
		if all[key], err = json.Marshal(text); err != nil {
			return nil, err
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	return json.Marshal(all)
}

// MarshalJSON implements json.Marshaler.
func (h Hook) MarshalJSON() ([]byte, error) {
	all, err := h.AllValues()
	if err != nil {
		return nil, err
	}
	if h.StructuredValues = nil; all != nil {
		h.StructuredValues = &runtime.RawExtension{Raw: all}
	}
	return json.Marshal(plainHook(h))
}

// UnmarshalJSON implements json.Unmarshaler.
func (h *Hook) UnmarshalJSON(data []byte) error {
	*h = Hook{}
	if err := json.Unmarshal(data, (*plainHook)(h)); err != nil {
		return err
	}
	members, err := membersOf(h.StructuredValues)
	for key, member := range members {
		var text *string
		if json.Unmarshal(member, &text) != nil || text == nil {
			continue
		}
		if h.Values == nil {
			h.Values = map[string]string{}
		}
		h.Values[key] = *text
		delete(members, key)
	}
	if h.StructuredValues = nil; len(members) > 0 {
		h.StructuredValues = &runtime.RawExtension{}
		h.StructuredValues.Raw, err = json.Marshal(members)
	}
	return err
}

func membersOf(object *runtime.RawExtension) (map[string]json.RawMessage, error) {
	members := map[string]json.RawMessage{}
	if object == nil || len(object.Raw) == 0 {
		return members, nil
	}
	return members, json.Unmarshal(object.Raw, &members)
}
