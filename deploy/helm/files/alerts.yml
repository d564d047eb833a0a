# Each alert has a section in docs/runbook.md and a test in tests/deploy/alerts.test.yml.
groups:
  - name: sessionlens
    rules:
      # In Kubernetes, a service with no pod has no target at all.
      - alert: SessionLensServiceDown
        expr: |
          max by (job) (up{job=~"sessionlens-.+"}) == 0
          or absent(up{job="sessionlens-gateway"})
          or absent(up{job="sessionlens-multi-tagger"})
          or absent(up{job="sessionlens-alliance-scorer"})
          or absent(up{job="sessionlens-topic-labeler"})
          or absent(up{job="sessionlens-policy-recommender"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.job }} answers.

      - alert: SessionLensDependencyDown
        expr: sum by (service) (rate(sessionlens_retries_total[1m])) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} cannot reach Postgres, Kafka or Triton."

      - alert: SessionLensLiveTurnsStuck
        expr: max(sessionlens_oldest_pending_seconds{lane="live"}) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A live turn has waited over a minute for its analysis.

      # Bulk topics are meant to hold a queue.
      - alert: SessionLensConsumerLag
        expr: sum by (service) (sessionlens_consumer_lag{topic!~".+[.]bulk"}) > 100
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} is over 100 live events behind."

      - alert: SessionLensSlowTurns
        expr: |
          histogram_quantile(0.95, sum by (le) (rate(
            sessionlens_turn_latency_seconds_bucket{service="policy-recommender", lane="live"}[5m]
          ))) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over one live turn in twenty takes more than 2.5 seconds.

      - alert: SessionLensDeadLetters
        expr: sum by (service) (increase(sessionlens_dead_letters_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} gave up on a turn in the last hour."

      - alert: SessionLensFlagUnreviewed
        expr: max(sessionlens_oldest_open_flag_seconds) > 4 * 3600
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A safety flag has been open for over four hours.

      - alert: SessionLensNotificationsFailing
        expr: sum(increase(sessionlens_notifications_failed_total[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: A notice of a safety flag could not be delivered.

      - alert: SessionLensAudioBacklog
        expr: max(sessionlens_audio_backlog_seconds{lane="live"}) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over two minutes of live audio wait to be transcribed.

      - alert: SessionLensAudioStalled
        expr: |
          sum(sessionlens_audio_backlog_seconds) > 0
          unless sum(rate(sessionlens_audio_seconds_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Audio is waiting, and none is being transcribed.
