"""From records to conclusions: judging, statistics, comparison and findings."""
