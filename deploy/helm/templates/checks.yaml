{{- /* Values that are each valid, but would install something that cannot work. */}}
{{- with .Values }}
{{- if and .bundles.current (not .bundles.existingClaim) }}
{{- fail "bundles.current needs bundles.existingClaim" }}
{{- end }}
{{- if and .autoscaling.enabled (not .monitoring.enabled) }}
{{- fail "autoscaling reads the lag from Prometheus: set monitoring.enabled" }}
{{- end }}
{{- if and .trial.enabled (or .database.existingSecret .kafka.brokers .kafka.tls .kafka.caSecret .kafka.sasl) }}
{{- fail "trial.enabled brings its own Postgres and Kafka: remove the settings for yours" }}
{{- end }}
{{- if and (eq .kafka.sasl "PLAIN") (not (or .kafka.tls .kafka.caSecret)) }}
{{- fail "kafka.sasl PLAIN sends the password as it is: set kafka.tls" }}
{{- end }}
{{- if and .notifications.existingSecret .networkPolicy.enabled (not .networkPolicy.notifications) }}
{{- fail "the gateway could not send its notices: set networkPolicy.notifications" }}
{{- end }}
{{- if and .ingress.enabled (not .services.monitor.enabled) }}
{{- fail "ingress.enabled needs services.monitor.enabled" }}
{{- end }}
{{- end }}
