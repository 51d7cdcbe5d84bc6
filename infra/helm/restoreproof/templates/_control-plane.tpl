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

{{- define "restoreproof.serviceEnv" -}}
- name: RESTOREPROOF_LOG_LEVEL
  value: {{ .Values.logLevel }}
- name: RESTOREPROOF_REDIS_URL_FILE
  value: /etc/restoreproof/redis/url
{{- end }}

{{- define "restoreproof.serviceMounts" -}}
- { name: tmp, mountPath: /tmp }
- { name: redis, mountPath: /etc/restoreproof/redis, readOnly: true }
{{- if .Values.redisCaSecret }}
- { name: redis-ca, mountPath: /etc/restoreproof/redis-ca, readOnly: true }
{{- end }}
{{- end }}

{{- define "restoreproof.serviceVolumes" -}}
- { name: tmp, emptyDir: {} }
- name: redis
  secret:
    secretName: {{ .Values.redis.existingSecret | default (printf "%s-redis" (include "restoreproof.name" .)) | quote }}
    items: [{ key: url, path: url }]
{{- with .Values.redisCaSecret }}
- { name: redis-ca, secret: { secretName: {{ quote . }} } }
{{- end }}
{{- end }}
