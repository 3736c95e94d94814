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
    if [[ ${PERFSTUDY_VARIABLES+set} ]]; then set -- $PERFSTUDY_VARIABLES; else set -- "${!OMP_@}" "${!GOMP_@}" "${!KMP_@}" "${!MKL_@}" "${!OPENBLAS_@}" "${!ACC_@}" "${!KOKKOS_@}" "${!OMPI_MCA_@}" "${!PRTE_MCA_@}" "${!MPICH_@}" "${!MPIR_CVAR_@}" "${!I_MPI_@}" "${!MV2_@}" "${!HYDRA_@}" "${!PALS_@}" "${!UCX_@}" "${!FI_@}" "${!PSM2_@}" "${!PSM3_@}" "${!NCCL_@}" "${!RCCL_@}" "${!CUDA_@}" "${!CUBLAS_@}" "${!HIP_@}" "${!HSA_@}" "${!ROCR_@}" "${!ROCM_@}" "${!GPU_@}" "${!ZE_@}" "${!MALLOC_@}" "${!TCMALLOC_@}" "${!MIMALLOC_@}" "${!HUGETLB_@}" "${!GLIBC_@}" "${!LD_PRE@}" "${!LD_BIND_@}"; fi
    unset PERFSTUDY_VARIABLES
    for name; do
        case $name in
            # These change from one login or launch to the next, and steer nothing.
            *TOKEN* | *SECRET* | *PASSW* | *_KEY | *precondition*) continue ;;
            # A scheduler sets these anew for each job.
            *VISIBLE_DEVICES | GPU_DEVICE_ORDINAL | ZE_AFFINITY_MASK | *BOOTSTRAP* | HYDRA_LAUNCHER* | *_MCA_plm*)
                [[ ! $_ps_job_id ]] || continue ;;
        esac
        [[ ! ${!name+set} ]] || _ps_inherited[$name]=${!name}
    done
}

# ps_note_surroundings NAMES KEY_FILE: the named variables are the study's own. A star marks one that was replaced.
# A value that is not known to steer performance may be a secret, so only its digest under the key is recorded.
ps_note_surroundings() {
    local name text key='' steering=" ACC_DEVICE_NUM ACC_DEVICE_TYPE ACC_NUM_CORES CUBLAS_WORKSPACE_CONFIG CUDA_DEVICE_MAX_CONNECTIONS CUDA_DEVICE_ORDER CUDA_LAUNCH_BLOCKING CUDA_MODULE_LOADING CUDA_VISIBLE_DEVICES FI_CXI_RX_MATCH_MODE FI_MR_CACHE_MONITOR FI_PROVIDER GLIBC_TUNABLES GOMP_CPU_AFFINITY GOMP_SPINCOUNT GOMP_STACKSIZE GPU_DEVICE_ORDINAL GPU_MAX_HW_QUEUES HIP_LAUNCH_BLOCKING HIP_VISIBLE_DEVICES HSA_ENABLE_SDMA HSA_OVERRIDE_GFX_VERSION HSA_XNACK HUGETLB_DEFAULT_PAGE_SIZE HUGETLB_MORECORE HYDRA_BINDING I_MPI_FABRICS I_MPI_OFFLOAD I_MPI_OFI_PROVIDER I_MPI_PIN I_MPI_PIN_DOMAIN I_MPI_PIN_ORDER I_MPI_PIN_PROCESSOR_LIST KMP_AFFINITY KMP_BLOCKTIME KMP_HW_SUBSET KMP_LIBRARY KMP_STACKSIZE KOKKOS_DEVICE_ID KOKKOS_MAP_DEVICE_ID_BY KOKKOS_NUM_THREADS LD_BIND_NOW LD_PRELOAD MALLOC_ARENA_MAX MALLOC_CHECK_ MALLOC_MMAP_MAX_ MALLOC_MMAP_THRESHOLD_ MALLOC_PERTURB_ MALLOC_TRIM_THRESHOLD_ MKL_CBWR MKL_DEBUG_CPU_TYPE MKL_DYNAMIC MKL_ENABLE_INSTRUCTIONS MKL_NUM_THREADS MKL_THREADING_LAYER MPICH_ASYNC_PROGRESS MPICH_GPU_SUPPORT_ENABLED MPICH_OFI_NIC_POLICY MPICH_RANK_REORDER_METHOD MPICH_SMP_SINGLE_COPY_MODE MPIR_CVAR_ASYNC_PROGRESS MPIR_CVAR_ENABLE_GPU MPIR_CVAR_NOLOCAL MV2_CPU_BINDING_POLICY MV2_CPU_MAPPING MV2_ENABLE_AFFINITY MV2_USE_CUDA NCCL_ALGO NCCL_DEBUG NCCL_IB_DISABLE NCCL_NET_GDR_LEVEL NCCL_P2P_DISABLE NCCL_P2P_LEVEL NCCL_PROTO NCCL_SOCKET_IFNAME OMPI_MCA_btl OMPI_MCA_btl_vader_single_copy_mechanism OMPI_MCA_coll OMPI_MCA_hwloc_base_binding_policy OMPI_MCA_io OMPI_MCA_mpi_yield_when_idle OMPI_MCA_mtl OMPI_MCA_osc OMPI_MCA_pml OMPI_MCA_rmaps_base_mapping_policy OMPI_MCA_rmaps_base_oversubscribe OMP_ALLOCATOR OMP_DEFAULT_DEVICE OMP_DYNAMIC OMP_MAX_ACTIVE_LEVELS OMP_NESTED OMP_NUM_TEAMS OMP_NUM_THREADS OMP_PLACES OMP_PROC_BIND OMP_SCHEDULE OMP_STACKSIZE OMP_TARGET_OFFLOAD OMP_TEAMS_THREAD_LIMIT OMP_THREAD_LIMIT OMP_WAIT_POLICY OPENBLAS_CORETYPE OPENBLAS_NUM_THREADS PALS_CPU_BIND PALS_DEPTH PALS_MEM_BIND PALS_NRANKS PALS_PPN PRTE_MCA_hwloc_default_binding_policy PRTE_MCA_rmaps_default_mapping_policy PSM2_DEVICES PSM2_MULTIRAIL PSM3_DEVICES PSM3_MULTIRAIL ROCR_VISIBLE_DEVICES UCX_MEMTYPE_CACHE UCX_NET_DEVICES UCX_RNDV_SCHEME UCX_RNDV_THRESH UCX_TLS ZE_AFFINITY_MASK ZE_FLAT_DEVICE_HIERARCHY "
    for name in "${!_ps_inherited[@]}"; do
        text=${_ps_inherited[$name]}
        if [[ " $1 " == *" $name "* || ${!name-} != *"$text"* ]]; then
            text='*'
        elif [[ $steering != *" $name "* ]]; then
            [[ $key ]] || read -r key <"$2"
            text=$(printf %s "$key$name=$text" | sha256sum)
            text="#${key:+${key:0:4}:${text:0:8}}"
        fi
        ps_note "env.$name" "$text"
    done
    ps_note env noted
    if read -r text </proc/sys/kernel/osrelease; then ps_note kernel "$text"; fi
    if read -r text </sys/devices/system/cpu/cpu0/cpufreq/scaling_governor; then ps_note governor "$text"; fi
} 2>/dev/null

# shellcheck shell=bash disable=SC2154
# Finds and ends the processes of a step.
#
# The kernel gives a freed process id to the next process, so a process is known by its id and its start time, and both
# are checked just before each signal. Nothing here starts a program before the first signal, since a step that runs
# away may have used up all of the user's processes.

declare -A _ps_ours=() _ps_strangers=() # the start time of each process, by its id

# No process of the step is older than the supervisor, and no other step has both of these marks.
_ps_choose_marks() {
    local stat
    read -r -a stat </proc/$$/stat
    _ps_fields=${#stat[@]} _ps_born=${stat[21]}
    _ps_mark=$((1000000000 + $$)) _ps_tag=$$.$_ps_born@$HOSTNAME
}

# _ps_look_at PID: set _ps_its_parent, _ps_its_group and _ps_its_start. Fail if the process has ended.
_ps_look_at() {
    local stat=() extra
    read -r -d '' -a stat 2>/dev/null <"/proc/$1/stat"
    extra=$((${#stat[@]} - _ps_fields)) # the process's name comes first, and can be several words
    ((extra >= 0)) && [[ ${stat[extra + 2]} != Z ]] || return
    _ps_its_parent=${stat[extra + 3]} _ps_its_group=${stat[extra + 4]} _ps_its_start=${stat[extra + 21]}
}

_ps_adopt() { _ps_look_at "$1" && _ps_ours[$1]=$_ps_its_start; }

_ps_is_still_ours() { _ps_look_at "$1" && [[ $_ps_its_start == "${_ps_ours[$1]-}" ]]; }

# Forget the processes that have ended. Fail if none is left.
_ps_any_left() {
    local pid
    for pid in "${!_ps_ours[@]}"; do _ps_is_still_ours "$pid" || unset "_ps_ours[$pid]"; done
    ((${#_ps_ours[@]}))
}

_ps_signal() {
    local pid
    for pid in "${!_ps_ours[@]}"; do
        if [[ $pid != "$BASHPID" ]] && _ps_is_still_ours "$pid"; then kill "-$1" "$pid"; fi
    done
} 2>/dev/null

# _ps_list_younger FIRST_PID: fill `parents`, `groups` and `starts` for the user's processes since the step began.
_ps_list_younger() {
    local entry entries=() last pid
    read -r _ _ _ _ last </proc/loadavg
    if ((SECONDS < 2 && _ps_group < last && last < _ps_group + 50)); then # ids only grow during a short step
        for ((pid = $1; pid <= last; pid++)); do entries+=("/proc/$pid"); done
    else
        entries=(/proc/[0-9]*)
    fi
    for entry in "${entries[@]}"; do
        pid=${entry#/proc/}
        if [[ -O $entry ]] && _ps_look_at "$pid" && ((_ps_its_start >= _ps_born)); then
            parents[$pid]=$_ps_its_parent groups[$pid]=$_ps_its_group starts[$pid]=$_ps_its_start
        fi
    done
}

# The step's limit on file locks is a mark that a daemon inherits, and that Linux does not enforce.
_ps_adopt_marked_by_limit() {
    local pid limits LC_ALL=C
    for pid in "${!starts[@]}"; do
        [[ ! ${_ps_ours[$pid]-} && ${_ps_strangers[$pid]-} != "${starts[$pid]}" ]] || continue
        limits=''
        IFS= read -r -d '' limits <"/proc/$pid/limits"
        if [[ $limits == *"Max file locks            $_ps_mark "* ]]; then
            _ps_ours[$pid]=${starts[$pid]}
        else
            _ps_strangers[$pid]=${starts[$pid]}
        fi
    done
}

# A process that a launcher's own daemon starts for the step gets its variables, but not its limits.
_ps_adopt_marked_by_variable() {
    local pid file files=()
    for pid in "${!starts[@]}"; do [[ ${_ps_ours[$pid]-} ]] || files+=("/proc/$pid/environ"); done
    ((${#files[@]})) || return 0
    # shellcheck disable=SC2013 # the paths have no spaces
    for file in $(LC_ALL=C grep -lszxF "PERFSTUDY_STEP=$_ps_tag" "${files[@]}"); do
        pid=${file//[^0-9]/}
        _ps_ours[$pid]=${starts[$pid]}
    done
}

# Adopt the descendants of our processes. The group's id too is ours only while one of our processes is in it.
_ps_adopt_relatives() {
    local pid has_grown=1 group=''
    while ((has_grown)); do
        has_grown=0
        for pid in "${!starts[@]}"; do
            if [[ ${_ps_ours[$pid]-} ]]; then
                [[ $group || ${groups[$pid]} != "$_ps_group" ]] || group=$_ps_group has_grown=1
            elif [[ ${_ps_ours[${parents[$pid]}]-} || ${groups[$pid]} == "$group" ]]; then
                _ps_ours[$pid]=${starts[$pid]} has_grown=1
            fi
        done
    done
}

# _ps_find_processes FIRST_PID MARK...: bring _ps_ours up to date. Fail if it holds no process but this one.
_ps_find_processes() {
    local -A parents=() groups=() starts=()
    local mark
    _ps_list_younger "$1"
    _ps_any_left || ((${#starts[@]})) || return
    for mark in "${@:2}"; do "_ps_adopt_marked_by_$mark"; done
    _ps_adopt_relatives
    unset "_ps_ours[$BASHPID]"
    ((${#_ps_ours[@]}))
} 2>/dev/null

# _ps_kill_processes FIRST_PID: leave nothing to run beside the next timed run.
_ps_kill_processes() {
    local tries
    for ((tries = 0; tries < 20; tries++)); do
        _ps_find_processes "$1" limit variable || break
        _ps_signal KILL
        sleep 0.02
    done
}

# End a step that may still be at work. First ask, so that a launcher can take down its ranks on other nodes.
_ps_end_processes() {
    local tries
    _ps_find_processes "$_ps_group" limit
    _ps_signal TERM
    for ((tries = 0; tries < 100; tries++)); do
        _ps_any_left || break
        sleep 0.02
    done
    _ps_kill_processes "$_ps_group"
}

# End what a finished step has left. Its group needs no search, and the three shells that come first are in it.
_ps_end_leftovers() {
    if _ps_is_still_ours "$_ps_group"; then kill -KILL -- "-$_ps_group"; fi
    _ps_ours=()
    _ps_kill_processes $((_ps_group + 3))
} 2>/dev/null

# shellcheck shell=bash disable=SC2154
# Supervises a step of perfstudy: keeps its record, holds it to its time limit, and ends all that it started.
#
#   [[ ${_ps_supervised-} ]] || source harness.sh RECORD SECONDS "$@"
#
# The rest of the step's script then runs in a child, and this shell only waits. It starts no other program
# on the way, since a study can have 100,000 steps. Needs bash 4.2, coreutils, find, grep and Linux's /proc.

# _ps_end ENDING EXIT_CODE [NOTE]
_ps_end() {
    trap '' INT TERM HUP
    if [[ $_ps_group ]]; then
        if [[ $1 == ok ]]; then _ps_end_leftovers; else _ps_end_processes; fi
    fi
    if [[ $_ps_claimed ]]; then
        _ps_tick
        printf '%sexit=%s\nended=%s\nending=%s\n' "${3:+$3$'\n'}" "$2" "$_ps_now" "$1" >>"$_ps_record" || exit 1
    fi
    [[ ! $_ps_pulse ]] || rm -f -- "$_ps_pulse" "${_ps_pulse%.*}.stop"
    [[ $_ps_driven ]] || { cat -- "$_ps_folder"/*log* && echo "perfstudy: $1; see $_ps_folder"; } 2>/dev/null
    exit "$2"
}

_ps_claim() {
    local lines line cpu='' load
    mapfile -t -n 8 lines </proc/cpuinfo # in one go, since the kernel writes the file anew for each read
    for line in "${lines[@]}"; do [[ $line != 'model name'* ]] || cpu=${line#*: }; done
    read -r load _ </proc/loadavg
    _ps_tick
    _ps_started=$_ps_now
    set -o noclobber
    printf 'format=2\nstarted=%s\nhost=%s\ncpu=%s\nload=%s\njob_id=%s\ntime_limit=%s\nfolder=%s\n' "$_ps_now" "$HOSTNAME" \
        "$cpu" "$load" "$_ps_job_id" "$1" "$_ps_folder" >"$_ps_record" && _ps_claimed=1
    [[ ! $_ps_claimed || ! ${PERFSTUDY_JOB_LOG-} ]] || ps_note job_log "$PERFSTUDY_JOB_LOG"
    set +o noclobber
} 2>/dev/null

# Runs beside the step. Its input closes only if the supervisor is killed outright, which the step must not outlive.
# In the job of a stock executor, it also shows that the step is alive: see store/stock_jobs.py.
_ps_guard() {
    until
        read -r ${_ps_pulse:+-t "$PERFSTUDY_BEAT"} _
        (($? <= 128))
    do
        if [[ -e $_ps_pulse && ! -e ${_ps_pulse%.*}.stop ]]; then echo >"$_ps_pulse"; else kill -TERM $$; fi
    done
    _ps_adopt "$BASHPID"
    _ps_end_processes
}

_ps_script=$0 _ps_driven='' _ps_claimed='' _ps_group='' _ps_jobs=${4-}
_ps_job_id=${SLURM_JOB_ID:-${PBS_JOBID:-${LSB_JOBID:-${SGE_JOB_SPOOL_DIR:+${JOB_ID-}}}}} _ps_pulse=${PERFSTUDY_PULSE-}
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
    case $_ps_name in GIT_SSH* | GIT_ASKPASS* | GIT_SSL_* | GIT_PROXY_* | GIT_CONFIG_GLOBAL* | GIT_CONFIG_COUNT* | GIT_CONFIG_KEY_* | GIT_CONFIG_VALUE_*) ;; *) unset "$_ps_name" ;; esac
done

_ps_choose_marks
exec {_ps_lock}<&0 # the driver's lock, if it passed one on
set -m
coproc _ps_child {
    _ps_group=$BASHPID
    _ps_guard <&0 >/dev/null 2>&1 &
    (
        export PERFSTUDY_STEP=$_ps_tag
        unset PERFSTUDY_PULSE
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
_ps_adopt "$_ps_group"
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
