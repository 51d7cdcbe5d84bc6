{{- if (.Values.export).schedule }}
{{- $component := list $ "export" }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "restoreproof.metadata" (append $component (printf "%s-export" (include "restoreproof.name" .) | trunc 52)) | nindent 2 }}
spec:
  schedule: {{ quote .Values.export.schedule }}
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels: {{- include "restoreproof.labels" $component | nindent 8 }}
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 3600
      template:
        metadata: {{- include "restoreproof.jobPodMetadata" $component | nindent 10 }}
        spec:
          {{- include "restoreproof.podSpec" . | nindent 10 }}
          automountServiceAccountToken: false
          restartPolicy: Never
          containers:
            - name: export
              image: {{ include "restoreproof.image" . | quote }}
              workingDir: /exports
              # Older exports go only once the new one is whole. Their names sort by time.
              command:
                - sh
                - -c
                - restoreproof export && ls -r restoreproof-export-*.jsonl.gz | tail -n +{{ .Values.export.keep | default 14 | add1 }} | xargs rm -f
              env:
                - { name: RESTOREPROOF_URL, value: {{ include "restoreproof.clusterUrl" . | quote }} }
                - name: RESTOREPROOF_TOKEN
                  valueFrom:
                    secretKeyRef: { name: {{ include "restoreproof.adminSecret" . | quote }}, key: token }
              terminationMessagePolicy: FallbackToLogsOnError
              {{- include "restoreproof.container" . | nindent 14 }}
              resources: {{- .Values.export.resources | default .Values.reconcile.resources | toYaml | nindent 16 }}
              volumeMounts: [{ name: exports, mountPath: /exports }]
          volumes:
            - name: exports
              persistentVolumeClaim:
                claimName: {{ required "A scheduled export needs a place. Set export.claim to a PersistentVolumeClaim." .Values.export.claim | quote }}
{{- end }}
