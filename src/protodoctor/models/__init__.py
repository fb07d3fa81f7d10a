"""One interface, one registry and one stored form for every model."""
