"""What produced each result, and whether it is still current."""
