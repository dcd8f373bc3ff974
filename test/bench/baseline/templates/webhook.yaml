{{- $name := .Release.Name }}
{{- $host := printf "%s.%s.svc" $name .Release.Namespace }}
{{- $caBundle := "" }}
{{- if eq .Values.shape "genCA" }}
{{- $ca := genCA "baseline" 365 }}
{{- $leaf := genSignedCert $host nil (list $host) 365 $ca }}
{{- $caBundle = $ca.Cert }}
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }}-tls}
data: {tls.crt: {{ b64enc $leaf.Cert }}, tls.key: {{ b64enc $leaf.Key }}}
{{- else if eq .Values.shape "cert-manager" }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: self}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving}
spec: {secretName: {{ $name }}-tls, dnsNames: [{{ $host }}], issuerRef: {name: self}}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}}
spec:
  replicas: 2
  selector: {matchLabels: {app.kubernetes.io/component: webhook}}
  template:
    metadata: {labels: {app.kubernetes.io/component: webhook}}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: webhook
          image: {{ .Values.image }}
          args: [serve, --no-keep-alive, --shutdown-delay=0s, --cert-dir=/tls]
          readinessProbe: {httpGet: {path: /readyz, port: 8080}, periodSeconds: 2, timeoutSeconds: 3}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: tls, mountPath: /tls}]
      volumes: [{name: tls, secret: {secretName: {{ $name }}-tls}}]
---
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}}
spec:
  selector: {app.kubernetes.io/component: webhook}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  {{- if eq .Values.shape "cert-manager" }}
  annotations: {cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/serving}
  {{- end }}
webhooks:
  - name: baseline.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ $name }}-probe}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ .Release.Namespace }}}
      {{- with $caBundle }}
      caBundle: {{ b64enc . }}
      {{- end }}
