"""Running a study in rounds. The Snakefile and `perfstudy run` share all of it."""
