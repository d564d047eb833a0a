{{- if .Values.trainer.args }}
{{- $pod := include "sessionlens.trainerPod" . }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- /* A Job cannot be edited, so another pod needs another name. */}}
  name: {{ include "sessionlens.name" (list . "trainer") }}-{{ sha256sum $pod | trunc 8 }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "sessionlens.selector" (list . "trainer") | nindent 4 }}
spec:
  backoffLimit: 2
  template:
    {{- $pod | nindent 4 }}
{{- end }}

{{- define "sessionlens.trainerPod" -}}
metadata:
  labels:
    {{- include "sessionlens.selector" (list . "trainer") | nindent 4 }}
spec:
  {{- include "sessionlens.pod" (list . 10001) | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: trainer
      image: {{ include "sessionlens.image" (list . "trainer") }}
      args: {{ toJson .Values.trainer.args }}
      {{- include "sessionlens.container" . | nindent 6 }}
      resources: {{ include "sessionlens.withGpu" (list . .Values.trainer.resources) }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        - {name: bundles, mountPath: /bundles}
        - {name: corpus, mountPath: /corpus, readOnly: true}
  volumes:
    - {name: tmp, emptyDir: {}}
    - name: bundles
      persistentVolumeClaim:
        claimName: {{ required "the trainer needs bundles.existingClaim" .Values.bundles.existingClaim | quote }}
    - name: corpus
      persistentVolumeClaim:
        claimName: {{ required "the trainer needs trainer.corpusClaim" .Values.trainer.corpusClaim | quote }}
        readOnly: true
{{- end }}
