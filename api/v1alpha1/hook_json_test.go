package v1alpha1_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

func TestAHooksStringValuesStayInTheReleasedField(t *testing.T) {
	g := NewWithT(t)
	var hook v1alpha1.Hook
	g.Expect(json.Unmarshal([]byte(`{"values": {"channel": "ops", "id": 9007199254740993, "none": null, "list": ["a"]}}`), &hook)).To(Succeed())
	g.Expect(hook.Values).To(Equal(map[string]string{"channel": "ops"}))

	hook.Values = map[string]string{"room": "7"}
	g.Expect(json.Marshal(hook)).To(ContainSubstring(`"values":{"id":9007199254740993,"list":["a"],"none":null,"room":"7"}`))
	g.Expect(json.Marshal(v1alpha1.Hook{})).NotTo(ContainSubstring("values"))
}
