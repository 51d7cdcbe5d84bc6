{{- $executor := dict "root" $ "name" (include "restoreproof.name" .) "component" "executor" }}
{{ include "worker.access" $executor }}
---
# For its own image digest, and its log from before a restart.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "worker.metadata" $executor | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
rules:
  - { apiGroups: [""], resources: [pods, pods/log], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "worker.metadata" $executor | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
{{ include "worker.binding" $executor }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "worker.metadata" $executor | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
spec:
  # An identity serves one process at a time. Jobs run on meanwhile, and the next executor adopts them.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "restoreproof.selector" (list $ "executor") | nindent 6 }}
  template:
    metadata:
      {{- include "restoreproof.podMetadata" (list $ "executor") | nindent 6 }}
        checksum/configuration: {{ include "worker.configuration" . | sha256sum | quote }}
    spec:
      {{- include "worker.podSpec" $executor | nindent 6 }}
      {{- include "restoreproof.spread" (list $ "executor") | nindent 6 }}
      containers:
        - name: executor
          args: [executor, --config, /etc/restoreproof/configuration/worker.yaml, --host, all, --port, "7422"]
          ports: [{ name: http, containerPort: 7422 }]
          {{- include "worker.container" $executor | nindent 10 }}
          {{- include "restoreproof.httpProbes" . | nindent 10 }}
{{- if (.Values.networkPolicy).enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "worker.metadata" $executor | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
spec:
  podSelector:
    matchLabels: {{- include "restoreproof.selector" (list $ "executor") | nindent 6 }}
  {{- with .Values.networkPolicy.egress }}
  policyTypes: [Ingress, Egress]
  egress: {{- toYaml . | nindent 4 }}
  {{- else }}
  policyTypes: [Ingress]
  {{- end }}
{{- end }}
