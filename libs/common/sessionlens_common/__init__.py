"""What every service shares: domain types, events, the bus, the store and the bundle."""

import logging
import os

# Each is read once, on import. ONNX Runtime's own switch comes too late: by then it has written
# a device id to the home folder and queued an event for upload.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# Python's handler of last resort would print an exception's message, which can quote speech.
logging.getLogger(__name__).addHandler(logging.NullHandler())
