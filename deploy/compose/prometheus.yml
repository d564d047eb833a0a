global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: [] # to be paged, add your Alertmanager's host:port

scrape_configs:
  - job_name: sessionlens-gateway
    static_configs: [{targets: ["gateway:9400"]}]
  - job_name: sessionlens-multi-tagger
    static_configs: [{targets: ["multi-tagger:9401"]}]
  - job_name: sessionlens-alliance-scorer
    static_configs: [{targets: ["alliance-scorer:9402"]}]
  - job_name: sessionlens-topic-labeler
    static_configs: [{targets: ["topic-labeler:9403"]}]
  - job_name: sessionlens-policy-recommender
    static_configs: [{targets: ["policy-recommender:9404"]}]
  - job_name: sessionlens-asr-diarize
    static_configs: [{targets: ["asr-diarize:9405"]}]
