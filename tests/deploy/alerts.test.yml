rule_files: [../../deploy/helm/files/alerts.yml]
evaluation_interval: 30s

tests:
  - name: a service is down when no replica answers, or when it has none
    interval: 1m
    input_series:
      - {series: 'up{job="sessionlens-gateway", instance="a"}', values: 1x20}
      - {series: 'up{job="sessionlens-gateway", instance="b"}', values: 0x20}
      - {series: 'up{job="sessionlens-multi-tagger"}', values: 1x4 0x15}
      - {series: 'up{job="sessionlens-alliance-scorer"}', values: 1x4 stale}
      - {series: 'up{job="sessionlens-topic-labeler"}', values: 1x4 0 1x15}
      - {series: 'up{job="sessionlens-policy-recommender"}', values: 1x20}
      - {series: 'up{job="printer"}', values: 0x20}
    alert_rule_test:
      - {alertname: SessionLensServiceDown, eval_time: 6m}
      - alertname: SessionLensServiceDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: sessionlens-multi-tagger}
            exp_annotations: {summary: No replica of sessionlens-multi-tagger answers.}
          - exp_labels: {severity: critical, job: sessionlens-alliance-scorer}
            exp_annotations: {summary: No replica of sessionlens-alliance-scorer answers.}

  - name: retries that go on, and not a restart's few
    interval: 15s
    input_series:
      - {series: 'sessionlens_retries_total{service="gateway"}', values: 0 5x40}
      - {series: 'sessionlens_retries_total{service="multi-tagger"}', values: 0+3x40}
    alert_rule_test:
      - {alertname: SessionLensDependencyDown, eval_time: 2m}
      - alertname: SessionLensDependencyDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, service: multi-tagger}
            exp_annotations: {summary: "multi-tagger cannot reach Postgres, Kafka or Triton."}

  - name: a stuck live turn, and not a long replay
    interval: 1m
    input_series:
      - {series: 'sessionlens_oldest_pending_seconds{lane="bulk"}', values: 900x20}
      - {series: 'sessionlens_oldest_pending_seconds{lane="live"}', values: 1x9 30+60x10}
    alert_rule_test:
      - {alertname: SessionLensLiveTurnsStuck, eval_time: 12m}
      - alertname: SessionLensLiveTurnsStuck
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: A live turn has waited over a minute for its analysis.}

  - name: live lag, added over replicas
    interval: 1m
    input_series:
      - series: sessionlens_consumer_lag{service="topic-labeler", topic="turn.recorded.bulk"}
        values: 500x10
      - series: sessionlens_consumer_lag{service="multi-tagger", topic="turn.recorded", instance="a"}
        values: 60x10
      - series: sessionlens_consumer_lag{service="multi-tagger", topic="turn.recorded", instance="b"}
        values: 60x10
    alert_rule_test:
      - {alertname: SessionLensConsumerLag, eval_time: 4m}
      - alertname: SessionLensConsumerLag
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, service: multi-tagger}
            exp_annotations: {summary: multi-tagger is over 100 live events behind.}

  - name: one turn in fifty is slow, and then one in five
    interval: 1m
    input_series:
      - series: sessionlens_turn_latency_seconds_bucket{service="policy-recommender", lane="live", le="2.5"}
        values: 0+98x20 2040+80x20
      - series: sessionlens_turn_latency_seconds_bucket{service="policy-recommender", lane="live", le="5.0"}
        values: 0+100x41
      - series: sessionlens_turn_latency_seconds_bucket{service="policy-recommender", lane="live", le="+Inf"}
        values: 0+100x41
    alert_rule_test:
      - {alertname: SessionLensSlowTurns, eval_time: 20m}
      - alertname: SessionLensSlowTurns
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Over one live turn in twenty takes more than 2.5 seconds.}

  - name: one dead letter is enough, for an hour
    interval: 1m
    input_series:
      - {series: 'sessionlens_dead_letters_total{service="multi-tagger"}', values: 0x4 1x80}
    alert_rule_test:
      - {alertname: SessionLensDeadLetters, eval_time: 4m}
      - alertname: SessionLensDeadLetters
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, service: multi-tagger}
            exp_annotations: {summary: multi-tagger gave up on a turn in the last hour.}
      - {alertname: SessionLensDeadLetters, eval_time: 70m}

  - name: a flag passes four hours, and is then closed
    interval: 1m
    input_series:
      - {series: sessionlens_oldest_open_flag_seconds, values: 14100+60x10 0x5}
    alert_rule_test:
      - {alertname: SessionLensFlagUnreviewed, eval_time: 5m}
      - alertname: SessionLensFlagUnreviewed
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: A safety flag has been open for over four hours.}
      - {alertname: SessionLensFlagUnreviewed, eval_time: 12m}

  - name: one failed notice is enough
    interval: 1m
    input_series:
      - {series: sessionlens_notifications_failed_total, values: 0x4 1x10}
    alert_rule_test:
      - {alertname: SessionLensNotificationsFailing, eval_time: 4m}
      - alertname: SessionLensNotificationsFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: A notice of a safety flag could not be delivered.}

  - name: live audio falls behind, and later the transcriber stops
    interval: 1m
    input_series:
      - {series: 'sessionlens_audio_backlog_seconds{lane="bulk"}', values: 3600x60}
      - {series: 'sessionlens_audio_backlog_seconds{lane="live"}', values: 5x9 200x10 0x40}
      - {series: 'sessionlens_audio_seconds_total{lane="bulk"}', values: 0+100x30 stale}
    alert_rule_test:
      - {alertname: SessionLensAudioBacklog, eval_time: 14m}
      - alertname: SessionLensAudioBacklog
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Over two minutes of live audio wait to be transcribed.}
      - {alertname: SessionLensAudioStalled, eval_time: 30m}
      - alertname: SessionLensAudioStalled
        eval_time: 58m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Audio is waiting, and none is being transcribed."}
