# shellcheck shell=bash disable=SC2016
# Runs several scripts over one ssh session, each in a login shell of its own. Some sites allow no second session.
#
# In come frames: a line "ID SIZE", and that many bytes for the input of process ID. A size of 0 ends that input.
# A process's first bytes are its script, up to a NUL. It finds the rest on descriptor 8, and answers on 9.
# Out go lines "perfstudy ID:TEXT". They are shorter than 4,096 bytes, so that those of two processes cannot mix.
# TEXT is a line of its answer, or after its end "!" and one of its last words, and then "=" and its exit code.

start='eval "$PERFSTUDY_SCRIPT"'

serve() {
    local input log
    for input in "${inputs[@]}"; do exec {input}>&-; done
    IFS= read -r -d '' PERFSTUDY_SCRIPT
    export PERFSTUDY_SCRIPT
    exec 8<&0
    {
        log=$(mktemp) || log=/dev/null
        # A profile may end with `exec zsh`, and that shell then takes its commands from the standard input.
        # One that asks a question gets the empty lines before them.
        printf "\n\n\n\nexec bash -c '%s'\n" "$start" | bash -l -c "$start" 9>&1 >"$log" 2>&1
        code=$?
        words=$(tail -n 15 "$log" | cut -b -3000 | sed 's/^/!/')
        [[ ! -f $log ]] || rm -f "$log"
        printf '\n%s\n=%s\n' "$words" "$code"
    } | grep --text --line-buffered --with-filename --label="perfstudy $1" .
}

inputs=()
printf '\nperfstudy 0:ready\n'
# Without -t, `read` gives up after $TMOUT, which many sites set and lock.
while read -r -t 99999999 id size; do
    if [[ ! ${inputs[id]} ]]; then
        exec {input}> >(serve "$id")
        inputs[id]=$input
    fi
    input=${inputs[id]}
    if ((size)); then
        # If the process has ended, the rest of its frame must still be read.
        dd bs=64K count="$size" iflag=count_bytes,fullblock 2>/dev/null | { cat >&"$input" || cat >/dev/null; } 2>/dev/null
    else
        exec {input}>&-
        unset "inputs[id]"
    fi
done
