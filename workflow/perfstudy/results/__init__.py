"""From records to judged results: collecting, judging, loading and transfer."""
