# shellcheck shell=bash disable=SC2154
# Records a step's conditions: what surrounds it, and the study does not say.

# Take note of the caller's variables that steer performance.
ps_remember_variables() {
    local name
    declare -gA _ps_inherited=()
    # A driver on this host names them, since listing the families takes a tenth of a short step.
    # shellcheck disable=SC2086 # names of variables
    if [[ ${PERFSTUDY_VARIABLES+set} ]]; then set -- $PERFSTUDY_VARIABLES; else set -- @STEERING@; fi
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
