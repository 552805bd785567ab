"""Job set-up, cluster requests and provenance."""
