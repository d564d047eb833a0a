"""SessionLens."""
