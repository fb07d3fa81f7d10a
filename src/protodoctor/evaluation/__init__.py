"""Scores of predictions, as tidy tables with exact counts. The report draws them."""
