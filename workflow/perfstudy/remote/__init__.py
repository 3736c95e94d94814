"""Driving a machine through ssh: the laptop's side, and the agent that answers it there."""
