"""The supervisor's view. It is a client of the gateway, and has no database password."""
