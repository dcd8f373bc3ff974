apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ quote .Release.Name }}
spec:
  replicas: 2
  selector:
    matchLabels: {app: {{ quote .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ quote .Release.Name }}}
    spec:
      serviceAccountName: {{ quote .Release.Name }}
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: operator
          image: {{ quote .Values.image }}
          readinessProbe: {httpGet: {path: /readyz, port: 8081}, periodSeconds: 2, timeoutSeconds: 3}
          # The Service's routes still lead here for a moment after the pod is told to stop.
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: certificate, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
      volumes:
        - name: certificate
          secret: {secretName: {{ print .Release.Name "-tls" | quote }}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ quote .Release.Name }}
spec:
  selector: {app: {{ quote .Release.Name }}}
  ports: [{port: 443, targetPort: 9443}]
