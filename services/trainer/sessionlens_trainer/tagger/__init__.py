"""Trains the encoder, the safety reader and the tagging paper's models."""
