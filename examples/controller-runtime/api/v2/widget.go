// Package v2 holds the version of Widget that is stored.
package v2

import (
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var GroupVersion = schema.GroupVersion{Group: "example.com", Version: "v2"}

type Widget struct {
	meta.TypeMeta   `json:",inline"`
	meta.ObjectMeta `json:"metadata,omitzero"`
	Spec            WidgetSpec   `json:"spec"`
	Status          WidgetStatus `json:"status,omitzero"`
}

type WidgetSpec struct {
	Replicas int32 `json:"replicas,omitempty"`
}

type WidgetStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

type WidgetList struct {
	meta.TypeMeta `json:",inline"`
	meta.ListMeta `json:"metadata,omitzero"`
	Items         []Widget `json:"items"`
}

// Hub marks this version as the one that the others convert to and from.
func (*Widget) Hub() {}

func (widget *Widget) DeepCopyObject() runtime.Object {
	copied := *widget
	widget.DeepCopyInto(&copied.ObjectMeta)
	return &copied
}

func (list *WidgetList) DeepCopyObject() runtime.Object {
	copied := WidgetList{TypeMeta: list.TypeMeta, ListMeta: *list.DeepCopy()}
	for _, widget := range list.Items {
		copied.Items = append(copied.Items, *widget.DeepCopyObject().(*Widget))
	}
	return &copied
}
