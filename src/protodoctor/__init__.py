"""ICU mortality, explained by real patients."""
