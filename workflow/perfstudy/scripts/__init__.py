"""From steps to bash."""
