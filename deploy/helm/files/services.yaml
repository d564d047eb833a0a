# What the software fixes about each service. `health` names the port that is probed.
gateway: {image: server, ports: {http: 8000, metrics: 9400}, health: metrics}
multi-tagger: {image: server, ports: {metrics: 9401}, health: metrics}
alliance-scorer: {image: server, ports: {metrics: 9402}, health: metrics}
topic-labeler: {image: server, ports: {metrics: 9403}, health: metrics}
policy-recommender: {image: server, ports: {metrics: 9404}, health: metrics}
asr-diarize: {image: asr, ports: {metrics: 9405}, health: metrics}
monitor:
  image: monitor
  ports: {http: 8501}
  health: http
  live: /_stcore/health
  ready: /_stcore/health
triton:
  image: triton
  ports: {grpc: 8001, health: 8000}
  health: health
  live: /v2/health/live
  ready: /v2/health/ready
