# shellcheck shell=bash disable=SC2154
# Records the versions of a step's compilers, MPI, program and GPU.

# _ps_version_of COMMAND...: set _ps_version to the first line of its --version that has a digit.
_ps_version_of() {
    local text line=$'[^[:space:]][^\n]*[0-9][^\n]*'
    hash "$1" && text=$(LC_ALL=C timeout 60 "$@" --version </dev/null) && [[ $text =~ $line ]] &&
        _ps_version=${BASH_REMATCH[0]}
} 2>/dev/null

# ps_note_compilers VARIABLE...
ps_note_compilers() {
    local name versions='' wrapped=''
    for name; do
        # shellcheck disable=SC2086 # such as "ccache gcc"
        _ps_version_of ${!name} || continue
        [[ $versions == *"$_ps_version"* ]] || versions+="${versions:+; }$_ps_version"
        [[ ${!name} != *mpi* ]] || wrapped=1
    done
    ps_note compiler "$versions"
    [[ ! $wrapped ]] || ps_note_version mpi mpiexec
}

# ps_note_version KEY COMMAND
ps_note_version() { ! _ps_version_of "$2" || ps_note "$1" "$_ps_version"; }

# ps_note_program NAME: record the checksum of a program that is found on PATH.
ps_note_program() {
    if hash "$1" && [[ ${BASH_CMDS[$1]-} ]]; then ps_note "program.$1" "$(cksum <"${BASH_CMDS[$1]}")"; fi
} 2>/dev/null

# ps_note_gpu FALLBACK: record the first GPU's name and driver.
ps_note_gpu() {
    local line
    line=$(nvidia-smi --query-gpu=name,driver_version --format=csv,noheader 2>/dev/null) || line=$1
    line=${line%%$'\n'*}
    ps_note gpu "${line%, *}"
    [[ $line != *', '* ]] || ps_note gpu_driver "${line##*, }"
}
