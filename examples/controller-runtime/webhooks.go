package main

import (
	"context"
	"fmt"

	v2 "example.com/widget-operator/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

const mostReplicas = 10

// widgetRules gives a Widget one replica by default, and refuses too many.
type widgetRules struct{}

func (widgetRules) Default(_ context.Context, widget *v2.Widget) error {
	if widget.Spec.Replicas == 0 {
		widget.Spec.Replicas = 1
	}
	return nil
}

func (widgetRules) ValidateCreate(_ context.Context, widget *v2.Widget) (admission.Warnings, error) {
	if widget.Spec.Replicas > mostReplicas {
		return nil, fmt.Errorf("a Widget may have at most %d replicas", mostReplicas)
	}
	return nil, nil
}

func (rules widgetRules) ValidateUpdate(ctx context.Context, _, widget *v2.Widget) (admission.Warnings, error) {
	return rules.ValidateCreate(ctx, widget)
}

func (widgetRules) ValidateDelete(context.Context, *v2.Widget) (admission.Warnings, error) {
	return nil, nil
}
