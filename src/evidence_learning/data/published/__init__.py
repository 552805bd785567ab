"""Downloads, and the formats of published data."""
