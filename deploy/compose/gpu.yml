# Triton and the trainer on an NVIDIA GPU. Add this file to COMPOSE_FILE in .env.
x-gpu: &gpu
  resources:
    reservations:
      devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

services:
  export-triton:
    command: [export-triton, /repository, --gpu]
  triton:
    build: !reset null
    image: nvcr.io/nvidia/tritonserver:25.10-py3
    user: "10001:10001"
    deploy: *gpu
  trainer:
    deploy: *gpu
