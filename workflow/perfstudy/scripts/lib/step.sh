# shellcheck shell=bash disable=SC2154,SC2317
# Functions for perfstudy's step scripts: the record, the clock, search paths and flags.

ps_note() { printf '%s=%s\n' "$1" "${2//$'\n'/ }" >>"$_ps_record"; }

# ps_stage NAME LOG: record the stage, and send its output to the log.
ps_stage() {
    printf 'stage=%s\nlog=%s\n' "$1" "$2" >>"$_ps_record"
    exec >>"$_ps_folder/$2" 2>&1
}

ps_fail() {
    echo "perfstudy: $1" >&2
    ps_note reason "$1"
    exit 1
}

# Exit if a block's last command failed. `set -e` misses a failure on the left of &&.
ps_last_status() { (($1 == 0)) || exit "$1"; }

ps_enter() {
    [[ -d $1 ]] || mkdir -p -- "$1"
    cd -- "$1" || exit
}

# ps_inherit RECORD KEY...: copy notes from another step's record.
ps_inherit() {
    local line lines
    mapfile -t lines <"$1"
    for line in "${lines[@]}"; do
        [[ " ${*:2} " != *" ${line%%[=.]*} "* ]] || printf '%s\n' "$line"
    done >>"$_ps_record"
}

_ps_tick() { _ps_now=${EPOCHREALTIME:-$(date +%s.%6N)} && _ps_now=${_ps_now/,/.}; }

ps_start_clock() { _ps_tick && _ps_clock=$_ps_now; }

ps_stop_clock() {
    _ps_tick
    local microseconds=$((${_ps_now/./} - ${_ps_clock/./}))
    printf '%s=%d.%06d\n' "$1" $((microseconds / 1000000)) $((microseconds % 1000000)) >>"$_ps_record"
    # Few programs notice lost output. The run must fail and be retried, not be judged wrong.
    echo || ps_fail "its log cannot be written: the disk is full or over quota"
}

# ps_prepend VARIABLE FOLDER...: put the folders that exist on a search path.
ps_prepend() {
    local folder
    for folder in "${@:2}"; do
        [[ ! -d $folder ]] || export "$1=$folder${!1:+:${!1}}"
    done
}

ps_use_install() {
    ps_prepend PATH "$1/bin"
    ps_prepend CPATH "$1/include"
    ps_prepend LIBRARY_PATH "$1"/lib{64,}
    ps_prepend LD_LIBRARY_PATH "$1"/lib{64,}
    ps_prepend PKG_CONFIG_PATH "$1"/{share,lib64,lib}/pkgconfig
    ps_prepend CMAKE_PREFIX_PATH "$1"
}

# Conda's compilers find their own headers and libraries, and its libraries must not shadow the system's.
ps_use_conda() {
    local packages=()
    mapfile -t packages <"$1/.perfstudy-ready"
    printf -v _ps_conda '%s:' ${_ps_conda:+"${_ps_conda%:}"} "${packages[@]}"
    ps_note conda "${_ps_conda%:}"
    export CONDA_PREFIX=$1
    ps_prepend PATH "$1/bin"
    ps_prepend PKG_CONFIG_PATH "$1/lib/pkgconfig"
    ps_prepend CMAKE_PREFIX_PATH "$1"
}

ps_default_compilers() {
    if hash mpicc; then export CC=${CC:-mpicc}; else export CC=${CC:-cc}; fi
    if hash mpicxx; then export CXX=${CXX:-mpicxx}; else export CXX=${CXX:-c++}; fi
    if hash mpifort; then export FC=${FC:-mpifort}; else export FC=${FC:-gfortran}; fi
} 2>/dev/null

# ps_flags [FLAGS]: add FLAGS and -g, which lets sampling tools use the plain build.
ps_flags() {
    export CFLAGS="-g${CFLAGS:+ $CFLAGS}${1:+ $1}" CXXFLAGS="-g${CXXFLAGS:+ $CXXFLAGS}${1:+ $1}"
    export FFLAGS="-g${FFLAGS:+ $FFLAGS}${1:+ $1}" LDFLAGS="${LDFLAGS-}${1:+ $1}"
}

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
