"""Proposing how a lab's file is to be read, from its names and its data. Only `init` uses it."""
