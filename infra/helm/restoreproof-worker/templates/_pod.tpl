{{/*
Both charts hold this file, and a test keeps the copies alike.
After `helm upgrade --reuse-values`, a value that the earlier chart lacked has no default. Hence the (parentheses).
*/}}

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
{{- $release := dict "app.kubernetes.io/version" (first .).Chart.AppVersion "app.kubernetes.io/managed-by" (first .).Release.Service -}}
{{ merge (include "restoreproof.selector" . | fromYaml) $release ((first .).Values.commonLabels | default dict) | toYaml }}
{{- end }}

{{/* No version here, or a new chart would restart Redis for nothing. */}}
{{- define "restoreproof.podMetadata" -}}
{{- $pod := (first .).Values.pod -}}
labels:
  {{- merge (include "restoreproof.selector" . | fromYaml) $pod.labels ((first .).Values.commonLabels | default dict) | toYaml | nindent 2 }}
annotations:
  {{- with $pod.annotations }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{/* A classic sidecar outlives a Job's container, and the Job would never end. A native one does not. */}}
{{- define "restoreproof.jobPodMetadata" -}}
{{- $metadata := include "restoreproof.podMetadata" . | fromYaml -}}
{{- $mesh := dict "labels" (dict "sidecar.istio.io/inject" "false") "annotations" (dict "linkerd.io/inject" "disabled") -}}
{{- if eq (toString (first .).Values.pod.jobSidecar) "native" -}}
{{- $mesh = dict "annotations" (dict "sidecar.istio.io/nativeSidecar" "true" "config.alpha.linkerd.io/proxy-enable-native-sidecar" "true") -}}
{{- end -}}
{{ merge $mesh $metadata | toYaml }}
{{- end }}

{{/* A constraint with no selector spreads the component's own Pods. */}}
{{- define "restoreproof.spread" -}}
{{- $own := dict "labelSelector" (dict "matchLabels" (include "restoreproof.selector" . | fromYaml)) -}}
{{- with (first .).Values.pod.topologySpreadConstraints -}}
topologySpreadConstraints:
  {{- range . }}
  - {{ hasKey . "labelSelector" | ternary . (merge dict $own .) | toJson }}
  {{- end }}
{{- end }}
{{- end }}

{{/*
The next three take (list $ SETTINGS), where SETTINGS holds a container's `env`, `envFrom`, `extraVolumes` and
`extraVolumeMounts`. This one takes the chart's own variables too, which give way to those in `env`.
*/}}
{{- define "restoreproof.environment" -}}
{{- $settings := index . 1 -}}
{{- $own := merge (dict "RESTOREPROOF_LOG_LEVEL" (first .).Values.logLevel) (last .) -}}
{{- if (first .).Values.caSecret }}{{ $_ := set $own "NODE_EXTRA_CA_CERTS" "/etc/restoreproof/ca/ca.crt" }}{{ end -}}
{{- range $settings.env }}{{ $_ := unset $own .name }}{{ end -}}
env:
  {{- range $name, $value := $own }}
  {{- if $value }}
  - {{ dict "name" $name (kindIs "map" $value | ternary "valueFrom" "value") $value | toJson }}
  {{- end }}
  {{- end }}
  {{- with $settings.env }}{{ toYaml . | nindent 2 }}{{ end }}
{{- with $settings.envFrom }}
envFrom: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "restoreproof.mounts" -}}
- { name: tmp, mountPath: /tmp }
{{- if (first .).Values.caSecret }}
- { name: ca, mountPath: /etc/restoreproof/ca, readOnly: true }
{{- end }}
{{- if (first .).Values.redisCaSecret }}
- { name: redis-ca, mountPath: /etc/restoreproof/redis-ca, readOnly: true }
{{- end }}
{{- with (last .).extraVolumeMounts }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "restoreproof.volumes" -}}
- { name: tmp, emptyDir: {} }
{{- with (first .).Values.caSecret }}
- { name: ca, secret: { secretName: {{ quote . }} } }
{{- end }}
{{- with (first .).Values.redisCaSecret }}
- { name: redis-ca, secret: { secretName: {{ quote . }} } }
{{- end }}
{{- with (last .).extraVolumes }}
{{ toYaml . }}
{{- end }}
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
