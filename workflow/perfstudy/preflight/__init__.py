"""Loads module sets and probes tools before any job is queued."""
