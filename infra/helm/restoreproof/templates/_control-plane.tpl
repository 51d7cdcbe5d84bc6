{{- define "restoreproof.adminSecret" -}}
{{ .Values.adminToken.existingSecret | default (printf "%s-admin" (include "restoreproof.name" .)) }}
{{- end }}

{{/* Takes (list $ SECRET KEY). Gives the value that the cluster holds, or else a new random one. */}}
{{- define "restoreproof.keptSecret" -}}
{{- $secret := lookup "v1" "Secret" (first .).Release.Namespace (index . 1) -}}
{{ dig "data" (last .) "" $secret | b64dec | default (randAlphaNum 43) }}
{{- end }}

{{/* Takes a `service` from the values. */}}
{{- define "restoreproof.serviceSpec" -}}
type: {{ .type }}
{{- with .clusterIP }}
clusterIP: {{ quote . }}
{{- end }}
{{- end }}

{{/* Takes (list $ COMPONENT NAME). */}}
{{- define "restoreproof.metadata" -}}
name: {{ last . }}
namespace: {{ quote (first .).Release.Namespace }}
labels: {{- include "restoreproof.labels" (initial .) | nindent 2 }}
{{- end }}

{{- define "restoreproof.clusterUrl" -}}
http://{{ include "restoreproof.name" . }}.{{ .Release.Namespace }}.svc:7420
{{- end }}

{{- define "restoreproof.publicUrl" -}}
{{ .Values.publicUrl | default "" | trimSuffix "/" }}
{{- end }}

{{/* An Ingress would open /metrics to everyone, so it brings a token. */}}
{{- define "restoreproof.metricsSecret" -}}
{{- if (.Values.metrics).existingSecret -}}
{{ .Values.metrics.existingSecret }}
{{- else if (.Values.ingress).enabled -}}
{{ include "restoreproof.name" . }}-metrics
{{- end -}}
{{- end }}

{{/* The next two take (list $ SETTINGS), for the scheduler and the reporter. */}}
{{- define "restoreproof.serviceMounts" -}}
{{ include "restoreproof.mounts" . }}
- { name: redis, mountPath: /etc/restoreproof/redis, readOnly: true }
{{- end }}

{{- define "restoreproof.serviceVolumes" -}}
{{ include "restoreproof.volumes" . }}
- name: redis
  secret:
    secretName: {{ (first .).Values.redis.existingSecret | default (printf "%s-redis" (include "restoreproof.name" (first .))) | quote }}
    items: [{ key: url, path: url }]
{{- end }}
