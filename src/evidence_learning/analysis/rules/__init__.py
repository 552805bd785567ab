"""What the race between learning rules shows."""
