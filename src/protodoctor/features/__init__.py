"""Stays and events to the arrays that models read."""
