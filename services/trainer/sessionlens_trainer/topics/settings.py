"""How topics are trained, and the named presets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    topics: int = 18
    anchored: bool = True
    everyday_share: float = 0.5
    frequency_weight: float = 0.75
    vector_epochs: int = 30
    steps: int = 1000
    seed: int = 0


PRESETS = {
    "default": Settings(),
    "quick": Settings(topics=12, vector_epochs=10, steps=300),
    "paper": Settings(topics=7, anchored=False, everyday_share=0, frequency_weight=0),
}
