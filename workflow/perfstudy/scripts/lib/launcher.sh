# shellcheck shell=bash disable=SC2154
# Tests a launcher before it starts the program.

# ps_confirm_launcher MARKER RANKS COMMAND...: once for each marker, check that the ranks form one MPI job.
ps_confirm_launcher() {
    [[ ! -e $1 ]] || return 0
    local sizes
    sizes=$("${@:3}" 2>&1) || return 0 # the run itself will show what is wrong
    if [[ $sizes =~ perfstudy-world-size\ ([0-9]+) && ${BASH_REMATCH[1]} != "$2" ]]; then
        ps_note blocked true
        ps_fail "the launcher starts separate MPI jobs of size ${BASH_REMATCH[1]}, not one of $2 ranks; use the launcher of this MPI library, or tell srun its PMI (--mpi=pmi2 or --mpi=pmix)"
    fi
    : >"$1"
}
