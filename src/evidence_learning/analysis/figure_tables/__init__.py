"""The table behind each figure."""
