{{- $component := list $ "reporter" }}
{{- $settings := list $ .Values.reporter }}
{{- $account := .Values.reporter.serviceAccount | default dict }}
{{- $accountName := $account.name | default (printf "%s-reporter" (include "restoreproof.name" .)) }}
{{- $variables := dict
  "RESTOREPROOF_REDIS_URL_FILE" "/etc/restoreproof/redis/url"
  "RESTOREPROOF_PUBLIC_URL" (include "restoreproof.publicUrl" .)
  "RESTOREPROOF_CHANNEL_FILES" (printf "%s=/etc/restoreproof/secrets" .Values.project)
  "RESTOREPROOF_SIGNING_KEY_FILE" (and .Values.reporter.signingKeySecret "/etc/restoreproof/signing/key.pem") }}
{{- if $account.create }}
# It has no Role. It is what a cloud's workload identity knows the reporter by.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "restoreproof.metadata" (append $component $accountName) | nindent 2 }}
  annotations: {{- $account.annotations | default dict | toYaml | nindent 4 }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "restoreproof.name" . }}-reporter
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "restoreproof.labels" $component | nindent 4 }}
spec:
  replicas: {{ .Values.reporter.replicas }}
  selector:
    matchLabels: {{- include "restoreproof.selector" $component | nindent 6 }}
  template:
    metadata: {{- include "restoreproof.podMetadata" $component | nindent 6 }}
    spec:
      {{- include "restoreproof.podSpec" . | nindent 6 }}
      {{- include "restoreproof.spread" $component | nindent 6 }}
      {{- if or $account.create $account.name }}
      serviceAccountName: {{ quote $accountName }}
      {{- end }}
      automountServiceAccountToken: false
      containers:
        - name: reporter
          image: {{ include "restoreproof.image" . | quote }}
          args: [reporter, --host, all, --port, "7421"]
          ports: [{ name: http, containerPort: 7421 }]
          {{- include "restoreproof.environment" (append $settings $variables) | nindent 10 }}
          {{- include "restoreproof.container" . | nindent 10 }}
          {{- include "restoreproof.httpProbes" . | nindent 10 }}
          resources: {{- toYaml .Values.reporter.resources | nindent 12 }}
          volumeMounts:
            {{- include "restoreproof.serviceMounts" $settings | nindent 12 }}
            {{- if .Values.reporter.signingKeySecret }}
            - { name: signing, mountPath: /etc/restoreproof/signing, readOnly: true }
            {{- end }}
            {{- range $index, $secret := .Values.channelSecrets }}
            - { name: secret-{{ $index }}, mountPath: /etc/restoreproof/secrets/{{ $secret }}, readOnly: true }
            {{- end }}
      volumes:
        {{- include "restoreproof.serviceVolumes" $settings | nindent 8 }}
        {{- with .Values.reporter.signingKeySecret }}
        - { name: signing, secret: { secretName: {{ quote . }} } }
        {{- end }}
        {{- range $index, $secret := .Values.channelSecrets }}
        # Optional, so that one missing Secret does not silence every channel.
        - { name: secret-{{ $index }}, secret: { secretName: {{ quote $secret }}, optional: true } }
        {{- end }}
