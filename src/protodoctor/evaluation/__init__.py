"""Saved models, their predictions and their scores."""
