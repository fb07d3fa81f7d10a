"""Data in the Medical Event Data Standard (MEDS)."""
