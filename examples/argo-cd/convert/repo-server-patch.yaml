# kubectl patch deployment argocd-repo-server --namespace argocd --patch-file repo-server-patch.yaml
spec:
  template:
    spec:
      containers:
        - name: webhook-certs
          # Built from the Dockerfile beside this file.
          image: example.com/webhook-certs-argo-cd:0.3.0
          command: [/var/run/argocd/argocd-cmp-server]
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: var-files, mountPath: /var/run/argocd }
            - { name: plugins, mountPath: /home/argocd/cmp-server/plugins }
            - { name: webhook-certs-tmp, mountPath: /tmp }
      volumes:
        - { name: webhook-certs-tmp, emptyDir: {} }
