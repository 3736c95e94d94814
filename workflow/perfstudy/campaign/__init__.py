"""Starting, driving and finishing a study. The Snakefile and the command line share all of it."""
