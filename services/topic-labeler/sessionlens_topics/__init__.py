"""Labels each turn with a topic."""
