package observe

import (
	"context"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const pageSize = 500

// Paged wraps an uncached reader, so that a long list is never in memory whole. It reads one in
// pages, and drops from each what the caches drop.
func Paged(reader client.Reader) client.Reader { return pagedReader{reader} }

type pagedReader struct{ client.Reader }

func (r pagedReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	var items []runtime.Object
	for token := ""; ; {
		page := reflect.New(reflect.TypeOf(list).Elem()).Interface().(client.ObjectList)
		if err := r.Reader.List(ctx, page, append([]client.ListOption{client.Limit(pageSize), client.Continue(token)}, options...)...); err != nil {
			return err
		}
		err := meta.EachListItem(page, func(item runtime.Object) error {
			items = append(items, item)
			return TrimListed(item)
		})
		if err != nil {
			return err
		}
		if token = page.GetContinue(); token == "" {
			return meta.SetList(list, items)
		}
	}
}

// TrimListed drops from an item of a live list what no decision reads.
func TrimListed(item runtime.Object) (err error) {
	// A pod's managedFields tell whether it has bypassed the scheduler.
	if _, isPod := item.(*corev1.Pod); !isPod {
		_, err = trim(item)
	}
	return err
}
