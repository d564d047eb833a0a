# On top of either of the others: no audio, and no Triton.
settings:
  SESSIONLENS_AUDIO: false
services:
  asr-diarize: {enabled: false}
  triton: {enabled: false}
