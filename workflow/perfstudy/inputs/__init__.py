"""Files, git and packages, resolved once into `Inputs`."""
