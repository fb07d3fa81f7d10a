"""The private back end of the layers."""
