"""Trains the encoder, the safety reader and the tagging paper's models."""

from sessionlens_trainer.tagger.recipe import train_parts

__all__ = ["train_parts"]
