"""Scores a bundle against a labelled corpus."""
