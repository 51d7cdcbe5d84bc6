{{- $name := include "restoreproof.name" . }}
{{- $component := list $ "scheduler" }}
{{- if not .Values.adminToken.existingSecret }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-admin
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "restoreproof.labels" $component | nindent 4 }}
data:
  token: {{ include "restoreproof.keptSecret" (list $ (printf "%s-admin" $name) "token") | b64enc }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "restoreproof.labels" $component | nindent 4 }}
  annotations: {{- toYaml .Values.scheduler.service.annotations | nindent 4 }}
spec:
  {{- include "restoreproof.serviceSpec" .Values.scheduler.service | nindent 2 }}
  selector: {{- include "restoreproof.selector" $component | nindent 4 }}
  ports: [{ name: http, port: 7420, targetPort: http }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-scheduler
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "restoreproof.labels" $component | nindent 4 }}
spec:
  replicas: {{ .Values.scheduler.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "restoreproof.selector" $component | nindent 6 }}
  template:
    metadata: {{- include "restoreproof.podMetadata" $component | nindent 6 }}
    spec:
      {{- include "restoreproof.podSpec" . | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: scheduler
          image: {{ include "restoreproof.image" . | quote }}
          args: [scheduler, --host, 0.0.0.0, --port, "7420"]
          ports: [{ name: http, containerPort: 7420 }]
          env:
            {{- include "restoreproof.serviceEnv" . | nindent 12 }}
            - name: RESTOREPROOF_ADMIN_TOKEN_FILE
              value: /etc/restoreproof/admin/token
            {{- if .Values.workerRedis.existingSecret }}
            - name: RESTOREPROOF_WORKER_REDIS_URL_FILE
              value: /etc/restoreproof/worker-redis/url
            {{- end }}
            {{- with .Values.workerRedis.publicUrl }}
            - name: RESTOREPROOF_WORKER_REDIS_PUBLIC_URL
              value: {{ quote . }}
            {{- end }}
            {{- with .Values.image.digest }}
            - name: RESTOREPROOF_IMAGE_DIGEST
              value: {{ quote . }}
            {{- end }}
            {{- with .Values.scheduler.env }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- include "restoreproof.container" . | nindent 10 }}
          {{- include "restoreproof.httpProbes" . | nindent 10 }}
          resources: {{- toYaml .Values.scheduler.resources | nindent 12 }}
          volumeMounts:
            {{- include "restoreproof.serviceMounts" . | nindent 12 }}
            - { name: admin, mountPath: /etc/restoreproof/admin, readOnly: true }
            {{- if .Values.workerRedis.existingSecret }}
            - { name: worker-redis, mountPath: /etc/restoreproof/worker-redis, readOnly: true }
            {{- end }}
      volumes:
        {{- include "restoreproof.serviceVolumes" . | nindent 8 }}
        - name: admin
          secret:
            secretName: {{ include "restoreproof.adminSecret" . | quote }}
            items: [{ key: token, path: token }]
        {{- with .Values.workerRedis.existingSecret }}
        - name: worker-redis
          secret:
            secretName: {{ quote . }}
            items: [{ key: url, path: url }]
        {{- end }}
