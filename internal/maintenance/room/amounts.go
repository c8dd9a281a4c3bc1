package room

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// amounts has a number for each resource of a resourceIndex. It is far faster than a ResourceList.
type amounts []int64

// The positions in amounts that are the same in every cluster. CPU is in thousandths.
const (
	cpu = iota
	memory
)

// resourceIndex gives each resource that some host offers its position in amounts.
type resourceIndex map[corev1.ResourceName]int

func indexResources(hosts []corev1.Node) resourceIndex {
	index := resourceIndex{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory}
	for i := range hosts {
		for name := range hosts[i].Status.Allocatable {
			if _, known := index[name]; !known {
				index[name] = len(index)
			}
		}
	}
	return index
}

// amountsOf also reports whether each resource that the list asks for is offered by some host.
func (index resourceIndex) amountsOf(list corev1.ResourceList) (a amounts, offered bool) {
	a, offered = make(amounts, len(index)), true
	for name, quantity := range list {
		switch i, known := index[name]; {
		case !known:
			offered = offered && quantity.IsZero()
		case i == cpu:
			a[i] = quantity.MilliValue()
		default:
			a[i] = quantity.Value()
		}
	}
	return a, offered
}

func (a amounts) add(other amounts) {
	for i, amount := range other {
		a[i] += amount
	}
}

func (a amounts) subtract(other amounts) {
	for i, amount := range other {
		a[i] -= amount
	}
}

func (a amounts) covers(requests amounts) bool {
	for i, requested := range requests {
		if requested > 0 && a[i] < requested {
			return false
		}
	}
	return true
}

func (a amounts) compare(other amounts) int {
	return cmp.Or(cmp.Compare(a[memory], other[memory]), cmp.Compare(a[cpu], other[cpu]))
}

func (a amounts) size() Size {
	return Size{CPU: *resource.NewMilliQuantity(a[cpu], resource.DecimalSI), Memory: *resource.NewQuantity(a[memory], resource.BinarySI)}
}

// table has the amounts of all hosts in one slice, so that a copy is one allocation.
type table struct {
	cells []int64
	width int
}

func (t table) row(i int) amounts { return t.cells[i*t.width : (i+1)*t.width] }

func (t table) clone() table { return table{slices.Clone(t.cells), t.width} }
