"""What the gateway, the commands and asr-diarize agree on about sound."""

from pathlib import PurePath

TRANSCRIBER = "asr-diarize"
RATE = 16_000  # live audio is 16-bit little-endian samples at this rate
LARGEST_FRAME = 2**18  # bytes
MAX_HOURS = 8
MAX_BYTES = 2 * 2**30
UNSURE_ROLES = "Who is the therapist could not be told from the words. Check the roles."
MEDIA_TYPES = {
    ".aac": "audio/aac",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".mkv": "audio/webm",
    ".mov": "audio/mp4",
    ".mp3": "audio/mpeg",
    ".mp4": "audio/mp4",
    ".oga": "audio/ogg",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".wav": "audio/wav",
    ".webm": "audio/webm",
}


def is_recording(name: str | PurePath) -> bool:
    return PurePath(name).suffix.lower() in MEDIA_TYPES
