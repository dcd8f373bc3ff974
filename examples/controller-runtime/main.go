// An operator with admission and conversion webhooks. It has no code for certificates: by default, controller-runtime
// serves on port 9443, and reloads the pair in /tmp/k8s-webhook-server/serving-certs when it changes.
package main

import (
	v1 "example.com/widget-operator/api/v1"
	v2 "example.com/widget-operator/api/v2"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func run() error {
	ctrl.SetLogger(klog.Background())
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(v1.GroupVersion, &v1.Widget{})
	scheme.AddKnownTypes(v2.GroupVersion, &v2.Widget{}, &v2.WidgetList{})
	meta.AddToGroupVersion(scheme, v2.GroupVersion)

	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Scheme: scheme, HealthProbeBindAddress: ":8081"})
	if err != nil {
		return err
	}
	// This also serves /convert, since Widget has two versions.
	rules := widgetRules{}
	if err := ctrl.NewWebhookManagedBy(manager, &v2.Widget{}).WithDefaulter(rules).WithValidator(rules).Complete(); err != nil {
		return err
	}
	controller := reconcile.AsReconciler(manager.GetClient(), widgetController{manager.GetClient()})
	if err := ctrl.NewControllerManagedBy(manager).For(&v2.Widget{}).Complete(controller); err != nil {
		return err
	}
	// The Service must not send a request to a pod before it serves TLS.
	if err := manager.AddReadyzCheck("webhooks", manager.GetWebhookServer().StartedChecker()); err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}

func main() {
	if err := run(); err != nil {
		klog.Exit(err)
	}
}
