"""From the results so far to the runs of the next round. Each strategy is a module with a pure `propose`."""
