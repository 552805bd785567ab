"""Differences between groups and conditions, and slopes on covariates."""
