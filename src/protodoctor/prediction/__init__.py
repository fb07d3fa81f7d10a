"""From a user's events to risks."""
