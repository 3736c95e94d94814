"""From specs to steps: cases, hashes, what is missing, and what it can cost."""
