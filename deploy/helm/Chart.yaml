apiVersion: v2
name: sessionlens
description: Self-hosted, turn-by-turn review of psychotherapy sessions
type: application
version: 0.1.0
appVersion: 0.1.0.dev0
kubeVersion: ">=1.27.0-0"
