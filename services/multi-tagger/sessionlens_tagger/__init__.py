"""Runs the encoder on each turn: interventions, alliance signals and the safety flag."""
