"""Risks of ICU outcomes, explained by real patients."""
