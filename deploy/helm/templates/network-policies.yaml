{{- define "sessionlens.peer" -}}
{podSelector: {matchLabels: {{ include "sessionlens.selector" . | fromYaml | toJson }}}}
{{- end }}

{{- define "sessionlens.namespace" -}}
{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ quote . }}}}}
{{- end }}

{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- $services := include "sessionlens.services" . | fromYaml }}
{{- $storing := append (without (keys $services | sortAlpha) "monitor" "triton") "migrate" }}
{{- $pods := concat (keys $services | sortAlpha) (list "migrate" "trainer") }}

{{- /* Every call inside the release. It opens the caller's egress and the callee's ingress. */}}
{{- $calls := list (dict "from" "monitor" "to" "gateway" "port" 8000) }}
{{- if $services.triton }}
{{- $calls = append $calls (dict "from" "multi-tagger" "to" "triton" "port" 8001) }}
{{- end }}
{{- if .Values.trial.enabled }}
{{- $pods = concat $pods (list "postgres" "kafka") }}
{{- range $storing }}
{{- $calls = append $calls (dict "from" . "to" "postgres" "port" 5432) }}
{{- $calls = append $calls (dict "from" . "to" "kafka" "port" 9092) }}
{{- end }}
{{- end }}

{{- range $name := $pods }}
{{- $ports := dig $name "ports" (dict) $services }}
{{- $outside := list }}
{{- if and (has $name $storing) (not $.Values.trial.enabled) }}{{ $outside = $policy.stores }}{{ end }}
{{- if eq $name "gateway" }}{{ $outside = concat (default list $outside) (default list $policy.notifications) }}{{ end }}
{{- if eq $name "trainer" }}{{ $outside = $policy.trainer }}{{ end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "sessionlens.metadata" (list $ $name) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "sessionlens.selector" (list $ $name) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- range $calls }}
    {{- if eq .to $name }}
    - from: [{{ include "sessionlens.peer" (list $ .from) }}]
      ports: [{port: {{ .port }}}]
    {{- end }}
    {{- end }}
    {{- with $ports.http }}
    - from: [{{ include "sessionlens.namespace" $policy.ingressNamespace }}]
      ports: [{port: {{ . }}}]
    {{- end }}
    {{- with $ports.metrics }}
    - from: [{{ include "sessionlens.namespace" $policy.monitoringNamespace }}]
      ports: [{port: {{ . }}}]
    {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- range $calls }}
    {{- if eq .from $name }}
    - to: [{{ include "sessionlens.peer" (list $ .to) }}]
      ports: [{port: {{ .port }}}]
    {{- end }}
    {{- end }}
    {{- range $outside }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
