"""The neural networks, their compiled layers and their one training loop."""
