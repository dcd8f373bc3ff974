// Package v1 holds the older version of Widget, which calls its replicas "size".
package v1

import (
	v2 "example.com/widget-operator/api/v2"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
)

var GroupVersion = schema.GroupVersion{Group: "example.com", Version: "v1"}

type Widget struct {
	meta.TypeMeta   `json:",inline"`
	meta.ObjectMeta `json:"metadata,omitzero"`
	Spec            WidgetSpec      `json:"spec"`
	Status          v2.WidgetStatus `json:"status,omitzero"`
}

type WidgetSpec struct {
	Size int32 `json:"size,omitempty"`
}

func (widget *Widget) ConvertTo(hub conversion.Hub) error {
	stored := hub.(*v2.Widget)
	stored.ObjectMeta, stored.Spec.Replicas, stored.Status = widget.ObjectMeta, widget.Spec.Size, widget.Status
	return nil
}

func (widget *Widget) ConvertFrom(hub conversion.Hub) error {
	stored := hub.(*v2.Widget)
	widget.ObjectMeta, widget.Spec.Size, widget.Status = stored.ObjectMeta, stored.Spec.Replicas, stored.Status
	return nil
}

func (widget *Widget) DeepCopyObject() runtime.Object {
	copied := *widget
	widget.DeepCopyInto(&copied.ObjectMeta)
	return &copied
}
