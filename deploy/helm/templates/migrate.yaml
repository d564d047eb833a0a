apiVersion: batch/v1
kind: Job
metadata:
  {{- if .Values.trial.enabled }}
  {{- /* Before an install there is no database, and a later hook would wait for pods that wait for it. */}}
  name: {{ include "sessionlens.name" (list . "migrate") }}-{{ .Release.Revision }}
  {{- else }}
  name: {{ include "sessionlens.name" (list . "migrate") }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
  {{- end }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sessionlens.selector" (list . "migrate") | nindent 4 }}
spec:
  backoffLimit: {{ ternary 12 2 .Values.trial.enabled }}
  template:
    metadata:
      labels:
        {{- include "sessionlens.selector" (list . "migrate") | nindent 8 }}
    spec:
      {{- include "sessionlens.pod" (list . 10001) | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: migrate
          image: {{ include "sessionlens.image" (list . "server") }}
          args: [migrate]
          {{- include "sessionlens.container" . | nindent 10 }}
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
          env:
            {{- include "sessionlens.siteEnv" . | indent 12 }}
            {{- include "sessionlens.storeEnv" . | indent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- include "sessionlens.storeMounts" . | indent 12 }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- include "sessionlens.storeVolumes" . | indent 8 }}
