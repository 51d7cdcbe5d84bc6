{{- $name := include "restoreproof.name" . }}
{{- $metrics := .Values.metrics | default dict }}
{{- $secret := include "restoreproof.metricsSecret" . }}
{{- $labels := include "restoreproof.labels" (list $ "scheduler") | fromYaml }}
{{- $metadata := dict "name" $name "namespace" .Release.Namespace "labels" (merge dict $labels ($metrics.labels | default dict)) }}
{{- if and $secret (not $metrics.existingSecret) }}
apiVersion: v1
kind: Secret
metadata: {{- include "restoreproof.metadata" (list $ "scheduler" $secret) | nindent 2 }}
data:
  token: {{ include "restoreproof.keptSecret" (list $ $secret "token") | b64enc }}
{{- end }}
{{- if $metrics.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "restoreproof.selector" (list $ "scheduler") | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      {{- with $secret }}
      authorization:
        credentials: { name: {{ quote . }}, key: token }
      {{- end }}
{{- end }}
{{- if $metrics.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- toYaml $metadata | nindent 2 }}
spec: {{- .Files.Get "files/rules.json" | nindent 2 }}
{{- end }}
{{- if $metrics.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ quote .Release.Namespace }}
  # Grafana's sidecar looks for this label.
  labels: {{- merge (dict "grafana_dashboard" "1") $labels | toYaml | nindent 4 }}
data:
  restoreproof.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
