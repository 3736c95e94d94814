"""From the results so far to the next round. Each `propose` is pure, so a replay takes the same path."""
