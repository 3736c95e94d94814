# shellcheck shell=bash disable=SC2154,SC2317
# Functions for perfstudy's step scripts: the record, the clock, flags and the list of files.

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
    local line lines keys=" ${*:2} "
    mapfile -t lines <"$1"
    for line in "${lines[@]}"; do
        [[ $keys != *" ${line%%[=.]*} "* ]] || printf '%s\n' "$line"
    done >>"$_ps_record"
}

_ps_tick() { _ps_now=${EPOCHREALTIME:-$(date +%s.%6N)} && _ps_now=${_ps_now/,/.}; }

ps_start_clock() {
    # A scheduler that suspends a job resumes all its processes with this signal.
    trap 'ps_note suspended true; ps_fail "$_ps_suspended"' CONT
    _ps_tick && _ps_clock=$_ps_now
}
_ps_suspended="it was suspended while it ran, so its time is not valid"

ps_stop_clock() {
    _ps_tick
    trap - CONT
    local microseconds=$((${_ps_now/./} - ${_ps_clock/./}))
    printf '%s=%d.%06d\n' "$1" $((microseconds / 1000000)) $((microseconds % 1000000)) >>"$_ps_record"
    # Few programs notice lost output. The run must fail and be retried, not be judged wrong.
    echo || ps_fail "its log cannot be written: the disk is full or over quota"
}

# Give the next start of the program the whole time limit.
ps_renew_time_limit() { echo renew >"/proc/$_ps_group/fd/1"; }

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

# List what a step leaves, with sizes, so that a later loss shows. Fail if the disk has no room for the list.
_ps_list_contents() {
    local folder filled=()
    cd -- "$_ps_folder" || return
    shopt -s nullglob dotglob
    for folder in source build prefix profile work*; do
        set -- "$folder"/*
        (($# == 0)) || filled+=("$folder")
    done
    {
        ((${#filled[@]} == 0)) || find "${filled[@]}" -type d -printf '- %p\0' -o -printf '%s %p\0'
        printf end
    } >contents && ps_note contents listed && return
    ps_note reason "its files may be incomplete: the disk is full or over quota"
    return 1
}
