{{- define "worker.jobNamespace" -}}
{{- $namespace := .Values.jobNamespace.name | default (printf "%s-jobs" (include "restoreproof.name" .)) -}}
{{- if eq $namespace .Release.Namespace -}}
{{- fail "jobNamespace.name is the release's own namespace, where a plan could name the worker's identity as its Secret. Choose another." -}}
{{- end -}}
{{- $namespace -}}
{{- end }}

{{/* What makes the executor this worker: the `key` of a Secret, and either its `content` or the `existingSecret`. */}}
{{- define "worker.credential" -}}
{{- $credential := dict "key" "token" "content" .Values.token "existingSecret" .Values.tokenSecret -}}
{{- if or .Values.identity.content .Values.identity.existingSecret -}}
{{- $credential = merge (dict "key" "identity") .Values.identity -}}
{{- end -}}
{{- if eq (empty $credential.content) (empty $credential.existingSecret) -}}
{{- fail "Give the worker one identity: token or tokenSecret, or else identity.content or identity.existingSecret. \"restoreproof workers add NAME\" prints the command." -}}
{{- end -}}
{{- if and (eq $credential.key "token") (not .Values.url) -}}
{{- fail "A worker with a token needs url, the scheduler's address." -}}
{{- end -}}
{{ toYaml $credential }}
{{- end }}

{{- define "worker.configuration" -}}
{{- $fromChart := dict
  "namespace" (include "worker.jobNamespace" .)
  "image" (include "restoreproof.image" .)
  "imagePullPolicy" .Values.image.pullPolicy
  "imagePullSecrets" .Values.imagePullSecrets -}}
{{- if eq (include "worker.credential" . | fromYaml).key "identity" }}
identity: /etc/restoreproof/identity/identity
{{- end }}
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
{{- $credential := include "worker.credential" .root | fromYaml -}}
{{- $namespace := .root.Release.Namespace -}}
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
{{- if $credential.content }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "worker.metadata" . | nindent 2 }}
  namespace: {{ quote $namespace }}
data:
  {{ $credential.key }}: {{ b64enc $credential.content }}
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
{{- $credential := include "worker.credential" .root | fromYaml -}}
{{ include "restoreproof.podSpec" .root }}
serviceAccountName: {{ .name }}
volumes:
  {{- include "restoreproof.volumes" (list .root .root.Values) | nindent 2 }}
  - { name: configuration, configMap: { name: {{ .name }} } }
  - name: identity
    secret:
      secretName: {{ $credential.existingSecret | default .name | quote }}
      items: [{ key: {{ $credential.key }}, path: {{ $credential.key }} }]
{{- end }}

{{- define "worker.container" -}}
{{- $variables := dict -}}
{{- if eq (include "worker.credential" .root | fromYaml).key "token" -}}
{{- $variables = dict "RESTOREPROOF_URL" .root.Values.url "RESTOREPROOF_WORKER_TOKEN_FILE" "/etc/restoreproof/identity/token" -}}
{{- end -}}
image: {{ include "restoreproof.image" .root | quote }}
{{ include "restoreproof.container" .root }}
{{ include "restoreproof.environment" (list .root .root.Values $variables) }}
terminationMessagePolicy: FallbackToLogsOnError
resources: {{- toYaml .root.Values.resources | nindent 2 }}
volumeMounts:
  {{- include "restoreproof.mounts" (list .root .root.Values) | nindent 2 }}
  - { name: configuration, mountPath: /etc/restoreproof/configuration, readOnly: true }
  - { name: identity, mountPath: /etc/restoreproof/identity, readOnly: true }
{{- end }}
