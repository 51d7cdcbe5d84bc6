{{- define "worker.jobNamespace" -}}
{{- $namespace := .Values.jobNamespace.name | default (printf "%s-jobs" (include "restoreproof.name" .)) -}}
{{- if eq $namespace .Release.Namespace -}}
{{- fail "jobNamespace.name is the release's own namespace, where a plan could name the worker's identity as its Secret. Choose another." -}}
{{- end -}}
{{- $namespace -}}
{{- end }}

{{- define "worker.configuration" -}}
{{- $fromChart := dict
  "namespace" (include "worker.jobNamespace" .)
  "image" (include "restoreproof.image" .)
  "imagePullPolicy" .Values.image.pullPolicy
  "imagePullSecrets" .Values.imagePullSecrets -}}
identity: /etc/restoreproof/identity/identity
capacity: {{ int .Values.capacity }}
runtime: kubernetes
kubernetes: {{- merge $fromChart .Values.kubernetes | toYaml | nindent 2 }}
{{- end }}

{{/* The rest take (dict "root" $ "name" NAME "component" COMPONENT "annotations" ANNOTATIONS). */}}

{{- define "worker.metadata" -}}
name: {{ .name }}
labels: {{- include "restoreproof.labels" (list .root .component) | nindent 2 }}
{{- with .annotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* What a Pod needs to act as this worker: the executor has one set, and the uninstall Job another. */}}
{{- define "worker.access" -}}
{{- $identity := .root.Values.identity -}}
{{- $namespace := .root.Release.Namespace -}}
{{- if eq (empty $identity.content) (empty $identity.existingSecret) -}}
{{- fail "Give the worker one identity: --set-file identity.content=FILE, or else identity.existingSecret. \"restoreproof workers add NAME\" makes the file." -}}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "worker.metadata" . | nindent 2 }}
  namespace: {{ quote $namespace }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "worker.metadata" . | nindent 2 }}
  namespace: {{ quote $namespace }}
data:
  worker.yaml: | {{- include "worker.configuration" .root | nindent 4 }}
{{- if $identity.content }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "worker.metadata" . | nindent 2 }}
  namespace: {{ quote $namespace }}
data:
  identity: {{ b64enc $identity.content }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "worker.metadata" . | nindent 2 }}
  namespace: {{ include "worker.jobNamespace" .root | quote }}
rules:
  - { apiGroups: [batch], resources: [jobs], verbs: [create, list, watch, patch, delete] }
  - { apiGroups: [""], resources: [pods], verbs: [list, watch, patch, delete] }
  - { apiGroups: [""], resources: [pods/log], verbs: [get] }
  - { apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list, watch, delete] }
  - { apiGroups: [""], resources: [events], verbs: [list] }
  - { apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [create, list, delete] }
  - { apiGroups: [networking.k8s.io], resources: [networkpolicies], resourceNames: [restoreproof-floor], verbs: [get, patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "worker.metadata" . | nindent 2 }}
  namespace: {{ include "worker.jobNamespace" .root | quote }}
{{ include "worker.binding" . }}
{{- end }}

{{- define "worker.binding" -}}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .name }} }
subjects: [{ kind: ServiceAccount, name: {{ .name }}, namespace: {{ quote .root.Release.Namespace }} }]
{{- end }}

{{- define "worker.podSpec" -}}
{{ include "restoreproof.podSpec" .root }}
serviceAccountName: {{ .name }}
volumes:
  - { name: tmp, emptyDir: {} }
  - { name: configuration, configMap: { name: {{ .name }} } }
  - name: identity
    secret:
      secretName: {{ .root.Values.identity.existingSecret | default .name | quote }}
      items: [{ key: identity, path: identity }]
  {{- with .root.Values.redisCaSecret }}
  - { name: redis-ca, secret: { secretName: {{ quote . }} } }
  {{- end }}
{{- end }}

{{- define "worker.container" -}}
image: {{ include "restoreproof.image" .root | quote }}
{{ include "restoreproof.container" .root }}
env:
  - { name: RESTOREPROOF_LOG_LEVEL, value: {{ .root.Values.logLevel }} }
terminationMessagePolicy: FallbackToLogsOnError
resources: {{- toYaml .root.Values.resources | nindent 2 }}
volumeMounts:
  - { name: tmp, mountPath: /tmp }
  - { name: configuration, mountPath: /etc/restoreproof/configuration, readOnly: true }
  - { name: identity, mountPath: /etc/restoreproof/identity, readOnly: true }
  {{- if .root.Values.redisCaSecret }}
  - { name: redis-ca, mountPath: /etc/restoreproof/redis-ca, readOnly: true }
  {{- end }}
{{- end }}
