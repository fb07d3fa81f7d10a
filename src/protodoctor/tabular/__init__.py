"""Models of window summaries, and the GAM study."""
