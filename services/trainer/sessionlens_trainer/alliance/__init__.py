"""Builds the alliance part of a bundle."""
