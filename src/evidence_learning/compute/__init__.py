"""Compiled loops and the tensors that they run on. The science is in `models`."""
