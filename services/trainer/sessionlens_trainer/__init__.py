"""Trains and evaluates the models in a bundle."""
