# shellcheck shell=bash disable=SC2154
# Records a step's conditions: what surrounds it, and the study does not say.

# Take note of the caller's variables that steer performance.
ps_remember_variables() {
    local name
    declare -gA _ps_inherited=()
    # A driver on this host names them, since listing the families takes a tenth of a short step.
    # shellcheck disable=SC2086 # names of variables
    if [[ ${PERFSTUDY_VARIABLES+set} ]]; then set -- $PERFSTUDY_VARIABLES; else set -- @FAMILIES@; fi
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
    local name text key='' steering=" @STEERING@ " governor=/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor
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
    if [[ -e $governor ]] && read -r text <"$governor"; then ps_note governor "$text"; fi
} 2>/dev/null
