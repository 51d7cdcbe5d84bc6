{{/* Both charts hold this file, and a test keeps the copies alike. */}}

{{/* The stem of every name. It leaves room for the longest suffix. */}}
{{- define "restoreproof.name" -}}
{{- $name := contains "restoreproof" .Release.Name | ternary .Release.Name (printf "%s-%s" .Chart.Name .Release.Name) | replace "." "-" -}}
{{- if gt (len $name) 46 -}}
{{- $name = printf "%s-%s" (trunc 39 $name | trimAll "-") (sha256sum $name | trunc 6) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{- define "restoreproof.image" -}}
{{- if .Values.image.digest -}}
{{ .Values.image.repository }}@{{ .Values.image.digest }}
{{- else -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}
{{- end }}

{{/* The next three take (list $ COMPONENT). */}}
{{- define "restoreproof.selector" -}}
app.kubernetes.io/name: {{ (first .).Chart.Name }}
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "restoreproof.labels" -}}
{{ include "restoreproof.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* No version here, or a new chart would restart Redis for nothing. */}}
{{- define "restoreproof.podMetadata" -}}
{{- $pod := (first .).Values.pod -}}
labels:
  {{- merge (include "restoreproof.selector" . | fromYaml) $pod.labels | toYaml | nindent 2 }}
annotations:
  {{- with $pod.annotations }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{- define "restoreproof.podSpec" -}}
# A Service named restoreproof-redis would otherwise set variables that look like settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
  {{- if ne (toString .Values.pod.userId) "platform" }}
  runAsUser: {{ int64 .Values.pod.userId }}
  runAsGroup: {{ int64 .Values.pod.userId }}
  fsGroup: {{ int64 .Values.pod.userId }}
  {{- end }}
{{- with .Values.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field, $value := pick .Values.pod "nodeSelector" "tolerations" "affinity" "hostAliases" "priorityClassName" }}
{{- if $value }}
{{ dict $field $value | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{- define "restoreproof.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/*
Takes (dict "alive" HANDLER "ready" HANDLER). A start may take 75 x 3 s = 225 s, so that a busy node causes no crash loop.
Only readiness may depend on anything outside the process.
*/}}
{{- define "restoreproof.probes" -}}
startupProbe:
  {{- toYaml .alive | nindent 2 }}
  periodSeconds: 3
  timeoutSeconds: 3
  failureThreshold: 75
livenessProbe:
  {{- toYaml .alive | nindent 2 }}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  {{- toYaml .ready | nindent 2 }}
  periodSeconds: 5
  timeoutSeconds: 5
  failureThreshold: 3
{{- end }}

{{- define "restoreproof.httpProbes" -}}
{{- $alive := dict "httpGet" (dict "path" "/healthz" "port" "http") -}}
{{- $ready := dict "httpGet" (dict "path" "/readyz" "port" "http") -}}
{{ include "restoreproof.probes" (dict "alive" $alive "ready" $ready) }}
{{- end }}
