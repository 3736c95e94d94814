#!/bin/sh
# build.sh FOLDER: build FOLDER/libmpi-timer.so with $CC, for the MPI that it knows.
# shellcheck disable=SC2086 # compilers and flags are several words
set -e
here=$(dirname "$0")
echo '#include <mpi.h>' >mpi-calls.c
$CC $CFLAGS -E mpi-calls.c >mpi-calls.i
sh "$here/list-calls.sh" <mpi-calls.i >other-calls.h
mkdir -p "$1"
# Optimising and debugging information would triple the time to build, to save nanoseconds in a call.
$CC $CFLAGS -O0 -g0 -shared -fPIC -I. "$here/mpi-timer.c" $LDFLAGS -ldl -o "$1/libmpi-timer.so"
