# What a typical chart renders for a webhook with cert-manager. Its image does not exist, so convert it, but do not
# install it:
#   webhook-certs convert --print-values < examples/needs-cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: { name: self-signed, namespace: demo }
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: { name: serving, namespace: demo }
spec:
  secretName: my-webhook-tls
  dnsNames: [my-webhook.demo.svc]
  issuerRef: { name: self-signed }
---
apiVersion: v1
kind: Service
metadata: { name: my-webhook, namespace: demo }
spec:
  selector: { app: my-webhook }
  ports: [{ port: 443, targetPort: 9443 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: my-webhook, namespace: demo }
spec:
  selector:
    matchLabels: { app: my-webhook }
  template:
    metadata:
      labels: { app: my-webhook }
    spec:
      containers:
        - name: server
          image: example.com/my-webhook:1.0
          volumeMounts: [{ name: tls, mountPath: /tls }]
      volumes:
        - name: tls
          secret: { secretName: my-webhook-tls }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: my-webhook
  annotations:
    cert-manager.io/inject-ca-from: demo/serving
webhooks:
  - name: knobs.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    rules: [{ apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [knobs] }]
    clientConfig:
      service: { name: my-webhook, namespace: demo }
