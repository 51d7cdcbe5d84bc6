{{- if (.Values.networkPolicy).enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $pods := dict }}
{{- range list "scheduler" "reporter" "redis" "reconcile" "export" }}
{{- $_ := set $pods . (dict "podSelector" (dict "matchLabels" (include "restoreproof.selector" (list $ .) | fromYaml))) }}
{{- end }}

{{- $toScheduler := dict "ports" (list (dict "port" 7420)) }}
{{- with $policy.schedulerFrom }}{{ $_ := set $toScheduler "from" (concat (list $pods.reconcile $pods.export) .) }}{{ end }}
{{- $redisPorts := list (dict "port" 6379) }}
{{- $toRedis := dict "ports" $redisPorts "from" (concat (list $pods.scheduler $pods.reporter) ($policy.redisFrom | default list)) }}

{{- $ingress := dict "scheduler" (list $toScheduler) "reporter" list }}
{{- if not .Values.redis.existingSecret }}{{ $_ := set $ingress "redis" (list $toRedis) }}{{ end }}

{{- range $component, $rules := $ingress }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "restoreproof.metadata" (list $ $component (printf "%s-%s" (include "restoreproof.name" $) $component)) | nindent 2 }}
spec:
  {{- get $pods $component | toYaml | nindent 2 }}
  ingress: {{ toJson $rules }}
  {{- if $policy.egress }}
  policyTypes: [Ingress, Egress]
  {{- /* Redis opens no connection. */}}
  egress: {{ eq $component "redis" | ternary list (prepend $policy.egress (dict "to" (list $pods.redis) "ports" $redisPorts)) | toJson }}
  {{- else }}
  policyTypes: [Ingress]
  {{- end }}
{{- end }}
{{- end }}
