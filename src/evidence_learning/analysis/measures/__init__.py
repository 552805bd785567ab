"""What is measured in trials and fits."""
