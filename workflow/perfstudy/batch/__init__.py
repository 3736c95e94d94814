"""Batch jobs: packing steps into them, keeping a ledger of them, and talking to each scheduler."""
