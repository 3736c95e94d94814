#!/bin/sh
# Reads the preprocessed mpi.h, and prints a line for each call that may wait and that calls.h does not list.
# So a call is timed unless it is known to be local, and those of a newer MPI are covered too.
here=$(dirname "$0")
{ sed -n 's/^CALL(\([A-Za-z_]*\),.*/\1/p' "$here/calls.h"; grep -v '^#' "$here/local-calls.txt"; } >left-out.txt
tr '\n' ' ' | grep -oE '\bint +PMPI_[A-Z][A-Za-z0-9_]* *\(' | sed -E 's/.*PMPI_//; s/ *\($//' | sort -u |
    grep -vxE -f left-out.txt |
    awk '{ name = tolower($0); print (sub(/_c$/, "", name) ? "LARGE" : "OTHER") "_CALL(" $0 ", " name ")" }'
