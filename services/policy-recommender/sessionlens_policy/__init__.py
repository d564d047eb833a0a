"""Suggests the next topic after a client turn."""
