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
