"""Driving other machines through ssh. `agent`, `detached`, `inbox` and `link` run there, the rest here."""
