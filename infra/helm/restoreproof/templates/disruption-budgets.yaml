{{- if (.Values.podDisruptionBudget).enabled }}
{{- range $component := list "scheduler" "reporter" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "restoreproof.metadata" (list $ $component (printf "%s-%s" (include "restoreproof.name" $) $component)) | nindent 2 }}
spec:
  maxUnavailable: {{ dig "maxUnavailable" 1 $.Values.podDisruptionBudget }}
  # While Redis is down no Pod is ready, which must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "restoreproof.selector" (list $ $component) | nindent 6 }}
{{- end }}
{{- end }}
