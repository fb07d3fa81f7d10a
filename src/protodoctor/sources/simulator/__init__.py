"""Invented patients with planted effects, as raw MIMIC-III tables."""
