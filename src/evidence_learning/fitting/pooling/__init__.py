"""A group mean and spread for the parameters of any model that is fitted to each participant."""
