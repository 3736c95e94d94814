"""Why a program is slow: where its time is lost, its loops, and the causes that stand out."""
