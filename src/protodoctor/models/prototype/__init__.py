"""Models that explain a risk by real training stays."""
