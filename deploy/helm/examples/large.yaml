# On top of clinic.yaml: the clinic's own bundle on a GPU, a training job, and scaling on lag.
bundles:
  existingClaim: sessionlens-bundles
  current: spring
gpu:
  enabled: true
trainer:
  args: [train, all, /corpus, --out, /bundles/autumn]
  corpusClaim: sessionlens-corpus
services:
  monitor: {replicas: 2}
autoscaling:
  enabled: true
  prometheusUrl: http://prometheus-operated.monitoring:9090
tolerations:
  - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
