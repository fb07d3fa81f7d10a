"""What the networks share: layers and training."""
