"""A study with all that it names, packed for another machine or another person."""
