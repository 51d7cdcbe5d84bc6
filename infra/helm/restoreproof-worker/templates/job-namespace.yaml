{{- $namespace := include "worker.jobNamespace" . }}
{{- if .Values.jobNamespace.create }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $namespace }}
  labels:
    {{- include "restoreproof.labels" (list $ "jobs") | nindent 4 }}
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    # Deleting it would delete the claims that hold your backups.
    helm.sh/resource-policy: keep
{{- end }}
---
# Closes the namespace. Each execution's own policy opens what its source needs.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: restoreproof-floor
  namespace: {{ quote $namespace }}
  labels: {{- include "restoreproof.labels" (list $ "jobs") | nindent 4 }}
  annotations:
    # It must outlast the Pods that uninstalling stops.
    helm.sh/resource-policy: keep
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
