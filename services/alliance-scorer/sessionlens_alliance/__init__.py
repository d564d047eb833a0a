"""Scores each turn for task, bond and goal."""
