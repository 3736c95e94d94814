# shellcheck shell=bash disable=SC2154
# Finds and ends the processes of a step.
#
# The kernel gives a freed process id to the next process, so a process is known by its id and its start time, and both
# are checked just before each signal. Start times count hundredths of a second, too short for the ids to come round.
# Nothing here starts a program before the first signal, since a step that runs away may have used up all of the user's
# processes.

declare -A _ps_ours=() _ps_strangers=() # the start time of each process, by its id

# No process of the step is older than the supervisor, and no other step has both of these marks.
_ps_choose_marks() {
    local stat
    read -r -a stat </proc/$$/stat
    _ps_fields=${#stat[@]} _ps_born=${stat[21]} _ps_sibling="${stat[3]} ${stat[4]}"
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
            [[ "$_ps_its_parent $_ps_its_group" != "$_ps_sibling" ]] || continue # another step's supervisor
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
