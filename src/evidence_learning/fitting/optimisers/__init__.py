"""The searches for the most probable parameters."""
