package annotation

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// annotationPatch is a change of annotations.
type annotationPatch struct {
	// ResourceVersion, if set, gives a Conflict for an object that has changed.
	ResourceVersion string `json:"resourceVersion,omitempty"`
	// Annotations that are nil are removed.
	Annotations map[string]*string `json:"annotations"`
}

// jsonPatch returns the annotationPatch that sets one annotation to a value's JSON, or removes it for nil.
func jsonPatch[T any](key string, value *T) (annotationPatch, error) {
	if value == nil {
		return annotationPatch{Annotations: map[string]*string{key: nil}}, nil
	}
	text, err := json.Marshal(value)
	return annotationPatch{Annotations: map[string]*string{key: new(string(text))}}, err
}

// send patches the object. It returns NotFound if the object has been replaced by another of the same name.
func (p annotationPatch) send(ctx context.Context, writer client.Writer, object client.Object) error {
	type metadata struct {
		annotationPatch
		UID types.UID `json:"uid"`
	}
	body, err := json.Marshal(map[string]metadata{"metadata": {p, object.GetUID()}})
	if err != nil {
		return err
	}
	err = writer.Patch(ctx, object, client.RawPatch(types.MergePatchType, body))
	if cause, found := apierrors.StatusCause(err, "FieldValueInvalid"); found && cause.Field == "metadata.uid" {
		return apierrors.NewNotFound(schema.GroupResource{Resource: "object"}, object.GetName())
	}
	return err
}
