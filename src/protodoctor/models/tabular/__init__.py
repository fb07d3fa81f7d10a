"""Models of one row of features, one module an algorithm."""
