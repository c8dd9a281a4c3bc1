package room

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Size is an amount of CPU and memory.
type Size struct {
	CPU    resource.Quantity `json:"cpu"`
	Memory resource.Quantity `json:"memory"`
}

func sizeOf(resources corev1.ResourceList) Size {
	return Size{resources.Cpu().DeepCopy(), resources.Memory().DeepCopy()}
}

// Add adds other to s.
func (s *Size) Add(other Size) {
	s.CPU.Add(other.CPU)
	s.Memory.Add(other.Memory)
}

func (s Size) compare(other Size) int {
	return cmp.Or(s.Memory.Cmp(other.Memory), s.CPU.Cmp(other.CPU))
}

// String rounds up to one decimal, because a launcher pod's overhead gives odd numbers.
func (s Size) String() string {
	var parts []string
	add := func(amount float64, unit string) {
		if amount > 0 {
			parts = append(parts, strconv.FormatFloat(math.Ceil(amount*10-1e-6)/10, 'f', -1, 64)+unit)
		}
	}
	add(s.CPU.AsApproximateFloat64(), " CPU")
	add(s.Memory.AsApproximateFloat64()/(1<<30), "Gi")
	return strings.Join(parts, ", ")
}
