{{/* A template that takes a list is given the root first, then a component's name. */}}

{{- define "sessionlens.name" -}}
{{- $release := (first .).Release.Name -}}
{{- if not (contains "sessionlens" $release) }}{{ $release = print $release "-sessionlens" }}{{ end -}}
{{ $release | trunc 40 | trimSuffix "-" }}-{{ last . }}
{{- end }}

{{- define "sessionlens.selector" -}}
app.kubernetes.io/name: sessionlens
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "sessionlens.metadata" -}}
name: {{ include "sessionlens.name" . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "sessionlens.selector" . | nindent 2 }}
{{- end }}

{{- define "sessionlens.image" -}}
{{- $root := first . -}}
{{ $root.Values.image.prefix }}/{{ last . }}:{{ $root.Values.image.tag | default $root.Chart.AppVersion }}
{{- end }}

{{/* Each enabled service's values, with what the software fixes: its image, ports and probes. */}}
{{- define "sessionlens.services" -}}
{{- $fixed := .Files.Get "files/services.yaml" | fromYaml -}}
{{- range $name, $values := .Values.services }}
{{- if $values.enabled }}
{{ $name }}: {{ merge (dict) (get $fixed $name) $values | toJson }}
{{- end }}
{{- end }}
{{- end }}

{{/* The restricted Pod Security Standard, for the root and a user id. */}}
{{- define "sessionlens.pod" -}}
{{- $values := (first .).Values -}}
automountServiceAccountToken: false
{{- /* Service links would set variables such as SESSIONLENS_MONITOR_PORT and KAFKA_PORT. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ last . }}
  runAsGroup: {{ last . }}
  fsGroup: {{ last . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- with $values.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with $values.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- end }}

{{- define "sessionlens.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* The root, and resources to which a GPU is added if there is one. */}}
{{- define "sessionlens.withGpu" -}}
{{- $gpu := ternary (dict "limits" (dict "nvidia.com/gpu" 1)) (dict) (first .).Values.gpu.enabled -}}
{{ merge (deepCopy (last .)) $gpu | toJson }}
{{- end }}
