{{- /*
Runs after the release is deleted, when the executor has lost its Role and can start nothing behind this Job's back.
So it brings its own account, Role and configuration.
*/}}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $uninstall := dict "root" $ "name" (printf "%s-uninstall" (include "restoreproof.name" .)) "component" "uninstall" }}
{{ include "worker.access" (set $uninstall "annotations" (merge (dict "helm.sh/hook-weight" "-1") $hook)) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "worker.metadata" (set $uninstall "annotations" $hook) | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
spec:
  backoffLimit: 2
  # Within Helm's default timeout of 300 s.
  activeDeadlineSeconds: 285
  template:
    metadata: {{- include "restoreproof.jobPodMetadata" (list $ "uninstall") | nindent 6 }}
    spec:
      {{- include "worker.podSpec" $uninstall | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: uninstall
          args: [executor, --config, /etc/restoreproof/configuration/worker.yaml, --uninstall]
          {{- include "worker.container" $uninstall | nindent 10 }}
