package main

import (
	"context"

	v2 "example.com/widget-operator/api/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// widgetController only notes that it has seen a Widget. Your operator's work goes here.
type widgetController struct{ client.Client }

func (controller widgetController) Reconcile(ctx context.Context, widget *v2.Widget) (ctrl.Result, error) {
	before := client.MergeFrom(widget.DeepCopyObject().(*v2.Widget))
	widget.Status.ObservedGeneration = widget.Generation
	return ctrl.Result{}, client.IgnoreNotFound(controller.Status().Patch(ctx, widget, before))
}
