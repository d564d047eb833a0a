"""What every service shares: domain types, events, the bus, the store and the bundle."""

import logging

# Python's handler of last resort would print an exception's message, which can quote speech.
logging.getLogger(__name__).addHandler(logging.NullHandler())
