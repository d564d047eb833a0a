"""Every metric. Labels come from small fixed sets: never an id, a name or speech."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)

TURNS = Counter("sessionlens_turns", "Turns that a service finished.", ["service", "lane"])
HANDLER_SECONDS = Histogram(
    "sessionlens_handler_seconds", "Time to handle a batch.", ["service", "lane"], buckets=_SECONDS
)
LATENCY_SECONDS = Histogram(
    "sessionlens_turn_latency_seconds",
    "Time from queueing a turn to a service's stored result.",
    ["service", "lane"],
    buckets=_SECONDS,
)
LAG = Gauge("sessionlens_consumer_lag", "Events not yet taken.", ["service", "topic"])
RETRIES = Counter("sessionlens_retries", "Attempts repeated after a passing fault.", ["service"])
DEAD_LETTERS = Counter("sessionlens_dead_letters", "Turns or messages given up on.", ["service"])
MODEL = Gauge("sessionlens_model_info", "1 for each bundle in use.", ["service", "version"])
SPOKEN = Counter("sessionlens_tagged_turns", "Turns tagged, by speaker.", ["speaker"])
CODES = Counter("sessionlens_codes", "Codes given, by speaker.", ["speaker", "code"])

REQUEST_SECONDS = Histogram(
    "sessionlens_request_seconds",
    "Time to answer an HTTP request.",
    ["route", "status"],
    buckets=_SECONDS,
)
FOLLOWERS = Gauge("sessionlens_followers", "Open WebSocket connections.")
RESENT = Counter("sessionlens_resent_turns", "Overdue turns that the sweep sent again.", ["lane"])
PENDING = Gauge("sessionlens_pending_turns", "Stored turns that are not finished.", ["lane"])
OLDEST_PENDING = Gauge(
    "sessionlens_oldest_pending_seconds", "Age of the oldest unfinished turn.", ["lane"]
)
AUDIO_SECONDS = Counter("sessionlens_audio_seconds", "Seconds of sound transcribed.", ["lane"])
AUDIO_BACKLOG = Gauge(
    "sessionlens_audio_backlog_seconds", "Stored sound that is not transcribed yet.", ["lane"]
)
NOTIFICATIONS_FAILED = Counter(
    "sessionlens_notifications_failed", "Notices of a safety flag that reached nobody."
)
OLDEST_FLAG = Gauge("sessionlens_oldest_open_flag_seconds", "Age of the oldest open safety flag.")
