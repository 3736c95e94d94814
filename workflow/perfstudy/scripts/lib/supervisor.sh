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
    local beat=$_ps_ever
    [[ ! $_ps_pulse ]] || beat=$PERFSTUDY_BEAT
    until
        read -r -t "$beat" _
        (($? <= 128))
    do
        if [[ -e $_ps_pulse && ! -e ${_ps_pulse%.*}.stop ]]; then echo >"$_ps_pulse"; else kill -TERM $$; fi
    done
    _ps_adopt "$BASHPID"
    _ps_end_processes
}

_ps_script=$0 _ps_driven='' _ps_claimed='' _ps_group='' _ps_jobs=${4-}
_ps_ever=99999999 # seconds. Without -t, `read` gives up after $TMOUT, which many sites set and lock.
_ps_job_id=@JOB_ID@ _ps_pulse=${PERFSTUDY_PULSE-}
[[ $_ps_script == /* ]] || _ps_script=$PWD/${_ps_script#./}
[[ ${3-} != --driven ]] || _ps_driven=1
_ps_folder=${_ps_script%/*}
# Run by hand a second time, a step leaves its first result alone.
[[ $_ps_driven || ! -e $_ps_folder/$1 ]] || _ps_folder=$(mktemp -d "$_ps_folder/again.XXXX")
_ps_record=$_ps_folder/$1

set +eu
# A driver on this host starts us early: see campaign/local_steps.py. We say that we are up. It sends a line when our
# turn has come, and ends its input when the host is quiet. We hang up when the step's commands have ended.
_ps_line=${5-}
if [[ $_ps_line ]]; then
    { echo >&"$_ps_line" && read -r -t "$_ps_ever" -u "$_ps_line" _; } 2>/dev/null || exit
else
    exec {_ps_line}</dev/null
fi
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
    case $_ps_name in @GIT_KEPT@) ;; *) unset "$_ps_name" ;; esac
done

_ps_choose_marks
exec {_ps_lock}<&0 # the driver's lock, if it passed one on
set -m
coproc _ps_child {
    _ps_group=$BASHPID
    _ps_guard <&0 {_ps_line}<&- >/dev/null 2>&1 &
    (
        read -r -t "$_ps_ever" -u "$_ps_line" _
        exec {_ps_line}<&-
        export PERFSTUDY_STEP=$_ps_tag
        unset PERFSTUDY_PULSE
        ulimit -S -x "$_ps_mark" 2>/dev/null
        _ps_supervised=1
        set --
        # shellcheck source=/dev/null
        source "$_ps_script"
    ) </dev/null {_ps_lock}<&- >>"$_ps_folder/log" 2>&1
    _ps_status=$?
    exec {_ps_line}<&-
    if ((_ps_status == 0)) && [[ $1 == record ]]; then _ps_list_contents || _ps_status=1; fi
    echo "$_ps_status"
    wait
} 2>/dev/null
_ps_group=$!
_ps_adopt "$_ps_group"
set +m
disown
read -r -t "$_ps_ever" -u "$_ps_line" _ # the time limit counts from here
exec {_ps_line}<&-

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
