"""From judged results to conclusions: statistics, rankings, comparison and findings."""
