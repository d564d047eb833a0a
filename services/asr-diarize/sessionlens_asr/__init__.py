"""asr-diarize: from a recording, or live audio, to timed turns by therapist and client."""

import sessionlens_common  # noqa: F401  (it turns off the model libraries' telemetry)
