{{- range $name, $service := include "sessionlens.services" . | fromYaml }}
{{- $this := list $ $name }}
{{- $triton := eq $name "triton" }}
{{- $stores := not (has $name (list "monitor" "triton")) }}
{{- $bundles := and (ne $name "monitor") $.Values.bundles.existingClaim }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "sessionlens.metadata" $this | nindent 2 }}
spec:
  {{- if not (and $.Values.autoscaling.enabled $service.autoscaling) }}
  replicas: {{ $service.replicas }}
  {{- end }}
  strategy:
    {{- if and $triton $.Values.gpu.enabled }}
    {{- /* There may be no spare GPU for a second pod. Turns wait in the store meanwhile. */}}
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels:
      {{- include "sessionlens.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "sessionlens.selector" $this | nindent 8 }}
    spec:
      {{- include "sessionlens.pod" (list $ 10001) | nindent 6 }}
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "sessionlens.selector" $this | nindent 14 }}
      {{- if $triton }}
      initContainers:
        - name: export
          image: {{ include "sessionlens.image" (list $ "server") }}
          args: [export-triton, /repository, {{ ternary "--gpu" "--backend=python" $.Values.gpu.enabled }}]
          {{- include "sessionlens.container" $ | nindent 10 }}
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 2Gi}}
          {{- with include "sessionlens.bundleEnv" $ }}
          env:
            {{- . | indent 12 }}
          {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: repository, mountPath: /repository}
            {{- if $bundles }}
            - {name: bundles, mountPath: /bundles, readOnly: true}
            {{- end }}
      {{- end }}
      containers:
        - name: {{ $name }}
          {{- include "sessionlens.container" $ | nindent 10 }}
          {{- if $triton }}
          image: {{ ternary $.Values.gpu.tritonImage (include "sessionlens.image" $this) $.Values.gpu.enabled }}
          args: [tritonserver, --model-repository=/repository, --allow-metrics=false]
          resources: {{ include "sessionlens.withGpu" (list $ $service.resources) }}
          env:
            - {name: ORT_DISABLE_TELEMETRY, value: "1"}
          {{- else }}
          image: {{ include "sessionlens.image" (list $ $service.image) }}
          args: [serve, {{ $name }}]
          resources: {{ toJson $service.resources }}
          env:
            {{- include "sessionlens.siteEnv" $ | indent 12 }}
            {{- if $stores }}
            {{- include "sessionlens.storeEnv" $ | indent 12 }}
            {{- include "sessionlens.bundleEnv" $ | indent 12 }}
            {{- else }}
            - name: SESSIONLENS_URL
              value: http://{{ include "sessionlens.name" (list $ "gateway") }}:8000
            {{- end }}
            {{- if and (eq $name "multi-tagger") $.Values.services.triton.enabled }}
            - name: SESSIONLENS_TRITON
              value: {{ include "sessionlens.name" (list $ "triton") }}:8001
            {{- end }}
          {{- end }}
          {{- if and (eq $name "gateway") $.Values.notifications.existingSecret }}
          envFrom:
            - secretRef: {name: {{ quote $.Values.notifications.existingSecret }}}
          {{- end }}
          ports:
            {{- range $port, $number := $service.ports }}
            - {name: {{ $port }}, containerPort: {{ $number }}}
            {{- end }}
          {{- $live := dict "port" $service.health "path" ($service.live | default "/health/live") }}
          startupProbe:
            httpGet: {{ toJson $live }}
            periodSeconds: 3
            failureThreshold: 100
          livenessProbe:
            httpGet: {{ toJson $live }}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {port: {{ $service.health }}, path: {{ $service.ready | default "/health/ready" }}}
            timeoutSeconds: 8
          {{- if or $service.ports.http $service.ports.grpc }}
          {{- /* Requests keep coming until the Service has dropped this pod. */}}
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}}
          {{- end }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if $stores }}
            {{- include "sessionlens.storeMounts" $ | indent 12 }}
            {{- end }}
            {{- if $triton }}
            - {name: repository, mountPath: /repository, readOnly: true}
            - {name: shared-memory, mountPath: /dev/shm}
            {{- else if $bundles }}
            - {name: bundles, mountPath: /bundles, readOnly: true}
            {{- end }}
            {{- if eq $name "gateway" }}
            - {name: ledger, mountPath: /data}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- if $stores }}
        {{- include "sessionlens.storeVolumes" $ | indent 8 }}
        {{- end }}
        {{- if $bundles }}
        - name: bundles
          persistentVolumeClaim: {claimName: {{ quote $bundles }}, readOnly: true}
        {{- end }}
        {{- if $triton }}
        - {name: repository, emptyDir: {}}
        - {name: shared-memory, emptyDir: {medium: Memory, sizeLimit: 256Mi}}
        {{- end }}
        {{- if eq $name "gateway" }}
        - name: ledger
          {{- with $.Values.ledger.existingClaim }}
          persistentVolumeClaim: {claimName: {{ quote . }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- end }}
{{- end }}
