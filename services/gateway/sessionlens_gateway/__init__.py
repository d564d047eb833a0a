"""The only door to the platform: the HTTP and WebSocket API, and its access rules."""
