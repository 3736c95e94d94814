"""Loading module sets and probing tools for real, before any queue wait."""
