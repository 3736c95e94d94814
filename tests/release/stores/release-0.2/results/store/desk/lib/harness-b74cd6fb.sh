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
    local line lines
    mapfile -t lines <"$1"
    for line in "${lines[@]}"; do
        [[ " ${*:2} " != *" ${line%%[=.]*} "* ]] || printf '%s\n' "$line"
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

# shellcheck shell=bash disable=SC2154
# Records a step's conditions: what surrounds it, and the study does not say.

# Take note of the caller's variables that steer performance.
ps_remember_variables() {
    local name
    declare -gA _ps_inherited=()
    # A driver on this host names them, since listing the families takes a tenth of a short step.
    # shellcheck disable=SC2086 # names of variables
    if [[ ${PERFSTUDY_VARIABLES+set} ]]; then set -- $PERFSTUDY_VARIABLES; else set -- "${!OMP_@}" "${!GOMP_@}" "${!KMP_@}" "${!MKL_@}" "${!OPENBLAS_@}" "${!ACC_@}" "${!KOKKOS_@}" "${!OMPI_MCA_@}" "${!PRTE_MCA_@}" "${!MPICH_@}" "${!MPIR_CVAR_@}" "${!I_MPI_@}" "${!MV2_@}" "${!HYDRA_@}" "${!UCX_@}" "${!FI_@}" "${!PSM2_@}" "${!PSM3_@}" "${!NCCL_@}" "${!RCCL_@}" "${!CUDA_@}" "${!CUBLAS_@}" "${!HIP_@}" "${!HSA_@}" "${!ROCR_@}" "${!ROCM_@}" "${!GPU_@}" "${!ZE_@}" "${!MALLOC_@}" "${!TCMALLOC_@}" "${!MIMALLOC_@}" "${!HUGETLB_@}" "${!GLIBC_TUNABLES@}" "${!LD_PRELOAD@}" "${!LD_BIND_NOW@}"; fi
    unset PERFSTUDY_VARIABLES
    for name; do
        case $name in
            *TOKEN* | *SECRET* | *PASSW* | *_KEY | *precondition*) continue ;;
            # A scheduler sets these anew for each job.
            *VISIBLE_DEVICES | GPU_DEVICE_ORDINAL | ZE_AFFINITY_MASK | *BOOTSTRAP* | HYDRA_LAUNCHER* | *_MCA_plm*)
                [[ ! $_ps_job_id ]] || continue ;;
        esac
        [[ ! ${!name+set} ]] || _ps_inherited[$name]=${!name}
    done
}

# ps_note_surroundings NAMES: the named variables are the study's own. A star marks one that was replaced.
ps_note_surroundings() {
    local name text
    for name in "${!_ps_inherited[@]}"; do
        text=${_ps_inherited[$name]}
        [[ " $1 " != *" $name "* && ${!name-} == *"$text"* ]] || text='*'
        ps_note "env.$name" "$text"
    done
    ps_note env noted
    if read -r text </proc/sys/kernel/osrelease; then ps_note kernel "$text"; fi
    if read -r text </sys/devices/system/cpu/cpu0/cpufreq/scaling_governor; then ps_note governor "$text"; fi
} 2>/dev/null

# shellcheck shell=bash disable=SC2154
# Supervises a step of perfstudy: keeps its record, holds it to its time limit, and ends all that it started.
#
#   [[ ${_ps_supervised-} ]] || source harness.sh RECORD SECONDS "$@"
#
# The rest of the step's script then runs in a child, and this shell only waits. It starts no other program
# on the way, since a study can have 100,000 steps. Needs bash 4.2, coreutils, find and Linux's /proc.

# _ps_find_processes GROUP [/proc/PID...]: find that process group, all that carry a mark of the step, and their
# descendants. Given candidates, find only those outside the group.
# The limit on file locks is a mark that a daemon cannot shed, and that Linux does not enforce.
_ps_find_processes() {
    local entry line fields pid grown=1 entries=("${@:2}")
    local -A parents=() ours=()
    (($# > 1)) || entries=(/proc/[0-9]*)
    for entry in "${entries[@]}"; do
        pid=${entry#/proc/}
        [[ -O $entry && $pid != "$BASHPID" ]] || continue
        IFS= read -r line <"$entry/stat" || continue
        # shellcheck disable=SC2206 # state, parent and group are plain words
        fields=(${line##*) })
        [[ ${fields[0]} != Z ]] || continue
        parents[$pid]=${fields[1]}
        if [[ ${fields[2]} == "$1" ]]; then
            [[ ${2-} ]] || ours[$pid]=1
            continue
        fi
        IFS= read -r -d '' line <"$entry/limits"
        [[ ! $line =~ file\ locks\ +$_ps_mark ]] || ours[$pid]=1
        while IFS= read -r -d '' line; do
            [[ $line != "PERFSTUDY_STEP=$_ps_record" ]] || ours[$pid]=1
        done <"$entry/environ"
    done
    while ((grown)); do
        grown=0
        for pid in "${!parents[@]}"; do
            if [[ ! ${ours[$pid]-} && ${ours[${parents[$pid]}]-} ]]; then ours[$pid]=1 grown=1; fi
        done
    done
    _ps_processes=("${!ours[@]}")
} 2>/dev/null

# First ask, so that a launcher can take down its ranks on other nodes.
_ps_end_processes() {
    local tries first pid left
    _ps_find_processes "$1"
    first=("${_ps_processes[@]}")
    ((${#first[@]})) || return 0
    kill -TERM "${first[@]}"
    for ((tries = 0; tries < 40; tries++)); do
        sleep 0.05
        _ps_find_processes "$1"
        ((${#_ps_processes[@]})) || break
    done
    # One that has lost its parent by now may no longer be recognisable as ours.
    for pid in "${first[@]}"; do [[ ! -e /proc/$pid ]] || left+=" $pid"; done
    # shellcheck disable=SC2086 # numbers
    kill -KILL "${_ps_processes[@]}" $left
} 2>/dev/null

# Kill the step's group, and then what has left it, so that nothing runs beside the next timed run.
_ps_kill_leftovers() {
    local last pid tries candidates
    kill -KILL -- "-$1"
    for ((tries = 0; tries < 20; tries++)); do
        # Process ids only grow during a short step, which spares it a look at every process.
        read -r _ _ _ _ last </proc/loadavg
        if ((SECONDS < 2 && $1 < last && last < $1 + 50)); then
            candidates=(none)
            for ((pid = $1 + 3; pid <= last; pid++)); do candidates+=("/proc/$pid"); done # the first three are shells
        else
            candidates=(/proc/[0-9]*)
        fi
        _ps_find_processes "$1" "${candidates[@]}"
        ((${#_ps_processes[@]})) || break
        kill -KILL "${_ps_processes[@]}"
        sleep 0.02
    done
} 2>/dev/null

# _ps_end ENDING EXIT_CODE [NOTE]
_ps_end() {
    trap '' INT TERM HUP
    if [[ $_ps_group ]]; then
        [[ $1 == ok ]] || _ps_end_processes "$_ps_group"
        _ps_kill_leftovers "$_ps_group"
    fi
    if [[ $_ps_claimed ]]; then
        _ps_tick
        printf '%sexit=%s\nended=%s\nending=%s\n' "${3:+$3$'\n'}" "$2" "$_ps_now" "$1" >>"$_ps_record" || exit 1
    fi
    [[ $_ps_driven ]] || { cat -- "$_ps_folder"/*log* && echo "perfstudy: $1; see $_ps_folder"; } 2>/dev/null
    exit "$2"
}

_ps_claim() {
    local line cpu='' load
    while IFS= read -r line; do
        [[ $line != 'model name'* ]] || cpu=${line#*: }
        [[ $line && ! $cpu ]] || break
    done </proc/cpuinfo
    read -r load _ </proc/loadavg
    _ps_tick
    set -o noclobber
    printf 'started=%s\nhost=%s\ncpu=%s\nload=%s\njob_id=%s\ntime_limit=%s\nfolder=%s\n' "$_ps_now" "$HOSTNAME" \
        "$cpu" "$load" "$_ps_job_id" "$1" "$_ps_folder" >"$_ps_record" && _ps_claimed=1
    [[ ! $_ps_claimed || ! ${PERFSTUDY_JOB_LOG-} ]] || ps_note job_log "$PERFSTUDY_JOB_LOG"
    set +o noclobber
} 2>/dev/null

_ps_script=$0 _ps_driven='' _ps_claimed='' _ps_group='' _ps_jobs=${4-}
_ps_job_id=${SLURM_JOB_ID:-${PBS_JOBID:-${LSB_JOBID:-}}} _ps_mark=$((1000000000 + $$))
[[ $_ps_script == /* ]] || _ps_script=$PWD/${_ps_script#./}
[[ ${3-} != --driven ]] || _ps_driven=1
_ps_folder=${_ps_script%/*}
# Run by hand a second time, a step leaves its first result alone.
[[ $_ps_driven || ! -e $_ps_folder/$1 ]] || _ps_folder=$(mktemp -d "$_ps_folder/again.XXXX")
_ps_record=$_ps_folder/$1

set +eu
trap '_ps_end interrupted 130 signal=INT' INT
trap '_ps_end interrupted 143 signal=TERM' TERM
trap '_ps_end interrupted 129 signal=HUP' HUP
[[ ! $_ps_job_id ]] || trap '_ps_resumed=1' CONT
_ps_claim "$2"
if [[ ! $_ps_claimed ]]; then # no step runs twice in one folder
    [[ -s $_ps_record ]] || echo "perfstudy: cannot write $_ps_record; is the disk full or read-only?" >&2
    [[ -s $_ps_record && $(<"$_ps_record") == *ending=ok ]]
    exit
fi

# None of these is in the step's hash, so none may come from the caller, be that a user, make or Snakemake.
unset CC CXX FC CFLAGS CXXFLAGS FFLAGS LDFLAGS MAKEFLAGS MFLAGS MAKELEVEL CDPATH
unset {OMP,GOTO,OPENBLAS,MKL,NUMEXPR}_NUM_THREADS VECLIB_MAXIMUM_THREADS
for _ps_name in "${!GIT_@}"; do # in a hook, these point git at the user's repository
    case $_ps_name in GIT_SSH* | GIT_ASKPASS* | GIT_SSL_* | GIT_PROXY_*) ;; *) unset "$_ps_name" ;; esac
done

exec {_ps_lock}<&0 # the driver's lock, if it passed one on
set -m
coproc _ps_child {
    # This pipe closes only if the supervisor is killed outright. The step must not outlive it.
    _ps_group=$BASHPID
    { read -r _ || _ps_end_processes "$_ps_group"; } <&0 >/dev/null 2>&1 &
    (
        export PERFSTUDY_STEP=$_ps_record
        ulimit -S -x "$_ps_mark" 2>/dev/null
        _ps_supervised=1
        set --
        # shellcheck source=/dev/null
        source "$_ps_script"
    ) </dev/null {_ps_lock}<&- >>"$_ps_folder/log" 2>&1
    _ps_status=$?
    if ((_ps_status == 0)) && [[ $1 == record ]]; then _ps_list_contents || _ps_status=1; fi
    echo "$_ps_status"
    wait
} 2>/dev/null
_ps_group=$!
set +m
disown

_ps_status=renew
while [[ $_ps_status == renew ]]; do
    read -r -t "$2" -u "${_ps_child[0]}" _ps_status
    _ps_heard=$?
done
# If this shell was paused with its driver, the step may have ended in time long ago.
((_ps_heard <= 128)) || [[ $_ps_status ]] || read -r -t 0.01 -u "${_ps_child[0]}" _ps_status || {
    [[ ! ${_ps_resumed-} ]] || _ps_end interrupted 124 "reason=$_ps_suspended"
    _ps_end timeout 124
}
_ps_status=${_ps_status:-137}
((_ps_status)) || _ps_end ok 0
# A scheduler that ends a job signals the program first. Ours may be on its way, and makes this `interrupted`.
if [[ $_ps_job_id && $_ps_status =~ ^(137|143)$ ]]; then sleep 2; fi
case $(<"$_ps_record") in
    *$'\n'blocked=true*) _ps_end blocked "$_ps_status" ;;
    *$'\n'suspended=true*) _ps_end interrupted "$_ps_status" ;;
esac
_ps_end failed "$_ps_status"
