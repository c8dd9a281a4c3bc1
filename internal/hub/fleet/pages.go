package fleet

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/observe"
)

const (
	// pageSize keeps a page of ordinary Nodes or pods within the limits of one response.
	pageSize = 250
	// maxListBytes is the most memory that the objects of one live list may take.
	maxListBytes = 128 << 20
)

var errListTooLarge = tooLarge(fmt.Sprintf("a list of its objects takes more than the limit of %d MiB", maxListBytes>>20))

// listInPages returns the whole list, so that a cluster's size is not limited by that of one response.
// It passes each object to admit, which may change it. A page that is too large is asked for again, smaller.
func listInPages(ctx context.Context, options metav1.ListOptions, readPage toolscache.ListWithContextFunc, admit func(runtime.Object) error) (runtime.Object, error) {
	// An API server ignores the limit at version 0. The latest state is as good as any that is not older.
	if options.ResourceVersionMatch != metav1.ResourceVersionMatchExact {
		options.ResourceVersion, options.ResourceVersionMatch = "", ""
	}
	var all []runtime.Object
	for options.Limit = pageSize; ; {
		page, err := readPage(ctx, options)
		if errors.Is(err, errResponseTooLarge) && options.Limit > 1 {
			options.Limit = max(options.Limit/4, 1)
			continue
		} else if err != nil {
			return nil, err
		}
		listMeta, err := meta.ListAccessor(page)
		if err != nil {
			return nil, err
		}
		if err := meta.EachListItem(page, func(object runtime.Object) error {
			all = append(all, object)
			return admit(object)
		}); err != nil {
			return nil, err
		}
		if listMeta.GetContinue() == "" {
			if options.Continue != "" {
				err = meta.SetList(page, all)
			}
			return page, err
		}
		options.Continue, options.ResourceVersion, options.ResourceVersionMatch = listMeta.GetContinue(), "", ""
	}
}

// InPages returns a reader of a user cluster that reads each list in pages, unless its caller has set a limit.
func InPages(live client.Reader) client.Reader { return pagingReader{live, maxListBytes} }

type pagingReader struct {
	client.Reader
	maxBytes int
}

func (r pagingReader) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	asked := (&client.ListOptions{}).ApplyOptions(options)
	if asked.Limit > 0 {
		return r.Reader.List(ctx, into, options...)
	}
	size := 0
	list, err := listInPages(ctx, *asked.AsListOptions(), func(ctx context.Context, raw metav1.ListOptions) (runtime.Object, error) {
		page := into.DeepCopyObject().(client.ObjectList)
		return page, r.Reader.List(ctx, page, &client.ListOptions{Namespace: asked.Namespace, Limit: raw.Limit, Continue: raw.Continue, Raw: &raw})
	}, func(object runtime.Object) error {
		if size += memorySize(object); size > r.maxBytes {
			return errListTooLarge
		}
		return observe.TrimListed(object)
	})
	if err == nil {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(list).Elem())
	}
	return err
}
