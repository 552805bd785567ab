"""The model interface, the parts that models share, and in `builtin/` one file per model."""
