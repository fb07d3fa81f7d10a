"""Networks that read the hourly grid and do not explain themselves."""
