"""The race between learning rules: each is fitted to some choices and scored on others."""
