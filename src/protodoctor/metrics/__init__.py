"""Measures of risks against outcomes, which training and evaluation share."""
