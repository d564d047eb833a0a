{{- if .Values.autoscaling.enabled }}
{{- range $name, $service := include "sessionlens.services" . | fromYaml }}
{{- with $service.autoscaling }}
{{- $here := printf "namespace=%q" $.Release.Namespace }}
{{- $query := printf "sum(sessionlens_consumer_lag{%s, service=%q})" $here $name }}
{{- /* A consumer beyond one for each partition would sit idle. */}}
{{- $most := min .maxReplicas $.Values.kafka.partitions }}
{{- if eq $name "asr-diarize" }}
{{- $query = printf "sum(max by (lane) (sessionlens_audio_backlog_seconds{%s}))" $here }}
{{- $most = .maxReplicas }}
{{- end }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "sessionlens.metadata" (list $ $name) | nindent 2 }}
spec:
  scaleTargetRef:
    name: {{ include "sessionlens.name" (list $ $name) }}
  {{- /* Never none: the lag is reported by the replicas themselves. */}}
  minReplicaCount: {{ max 1 $service.replicas }}
  maxReplicaCount: {{ max $most $service.replicas }}
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "set autoscaling.prometheusUrl" $.Values.autoscaling.prometheusUrl | quote }}
        query: {{ quote $query }}
        threshold: {{ int .threshold | quote }}
{{- end }}
{{- end }}
{{- end }}
