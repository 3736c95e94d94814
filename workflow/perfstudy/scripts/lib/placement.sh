# shellcheck shell=bash disable=SC2154
# Puts ranks where `bind` says, and blocks a run whose ranks land elsewhere.
#
# A launcher may be any command, so none is recognised. It gets the variables of all that we know, and is then asked
# where it puts the ranks. If that is wrong, the next way is tried.

# _ps_bind POLICY [EXTRA]: each launcher reads its own variables, and ignores the others.
_ps_bind() {
    local level=$1 map='' hydra=$1 pals=$1 domain=''
    case $1 in
        cores) level=core map=slot:PE=$threads hydra=core:$threads pals=depth domain=$((threads * _ps_smt)):compact ;;
        sockets) level=socket map=socket hydra=socket pals=socket domain=socket ;;
    esac
    if [[ $1 != default ]]; then
        export @BINDING@ HYDRA_BINDING=$hydra PALS_CPU_BIND=$pals PALS_DEPTH=$threads PALS_PPN=$ranks_per_node
        export OMPI_MCA_hwloc_base_binding_policy=$level PRTE_MCA_hwloc_default_binding_policy=${level/socket/package}
        [[ ! $map ]] || export OMPI_MCA_rmaps_base_mapping_policy=$map PRTE_MCA_rmaps_default_mapping_policy=${map/socket/package}
        if [[ $domain ]]; then export I_MPI_PIN=on I_MPI_PIN_DOMAIN=$domain; else export I_MPI_PIN=off; fi
    fi
    # An srun that inherits a number of CPUs for each task keeps to those.
    if [[ $1 == none || $1 == sockets || ${2-} == free ]]; then export -n SLURM_CPUS_PER_TASK SLURM_TRES_PER_TASK; fi
    case ${2-} in
        free) export SLURM_CPU_BIND=none ;; # Hydra starts a helper on each node through srun, and the ranks inherit its CPUs
        wide) export OMPI_MCA_rmaps_base_cpus_per_rank=$threads ;; # Open MPI 4 keeps this beside a --map-by
    esac
}

# _ps_list_ways POLICY: fill `ways` with the arguments for _ps_bind that may keep it, the plainest first.
_ps_list_ways() {
    local policy policies=("${1/shared/default}")
    [[ $1 != default || ${_ps_binds_itself-} ]] || policies+=(cores none)
    for policy in "${policies[@]}"; do
        ways+=("$policy")
        [[ ! ${SLURM_JOB_ID-} || (${_ps_binds_itself-} && ${SLURM_CPU_BIND-}) ]] || ways+=("$policy free")
        [[ $policy != cores ]] || ways+=("cores wide")
    done
}

# _ps_where_am_i [CPUS]: runs in each rank. Prints its number, host, CPUs, their physical cores, its GPUs,
# the number of those cores, that number in each socket, and the hardware threads of a core.
_ps_where_am_i() {
    local key cpus=${1-} range cpu core socket host ranges='' first=-2 last=-2 devices=() cores=() sockets=() counts=''
    local siblings smt=0
    read -r host </proc/sys/kernel/hostname
    [[ $cpus ]] || while read -r key cpus; do [[ $key != Cpus_allowed_list: ]] || break; done </proc/self/status
    for range in ${cpus//,/ }; do
        for ((cpu = ${range%-*}; cpu <= ${range#*-}; cpu++)); do
            read -r siblings <"/sys/devices/system/cpu/cpu$cpu/topology/thread_siblings_list" || siblings=$cpu
            core=${siblings%%[,-]*} # a core goes by its first hardware thread
            [[ ! ${cores[core]-} ]] || continue
            read -r socket <"/sys/devices/system/cpu/cpu$cpu/topology/physical_package_id" || socket=0
            socket=${socket#-}
            cores[core]=1 sockets[socket]=$((${sockets[socket]:-0} + 1))
        done
    done
    for range in ${siblings//,/ }; do smt=$((smt + ${range#*-} - ${range%-*} + 1)); done
    for core in "${!cores[@]}" 999999; do
        if ((core != last + 1)); then
            ((first < 0)) || ranges+=,$first-$last
            first=$core
        fi
        last=$core
    done
    for socket in "${!sockets[@]}"; do counts+=,$socket=${sockets[socket]}; done
    local gpus=${ROCR_VISIBLE_DEVICES:-${CUDA_VISIBLE_DEVICES:-${HIP_VISIBLE_DEVICES:-${ZE_AFFINITY_MASK:--}}}}
    # Where each rank is confined to one device, all of them call theirs number 0.
    for key in /dev/nvidia[0-9]* /dev/dri/renderD*; do [[ ! -r $key ]] || devices+=("${key##*/}"); done
    [[ $gpus != 0 || ${#devices[@]} != 1 ]] || gpus=${devices[0]}
    local node=@NODE@
    [[ ${node:-$host} == "${host%%.*}" || ${node:-$host} == "$host" ]] || host=$node@$host
    echo "perfstudy-rank @RANK@ $host $cpus ${ranges#,} ${gpus// /} ${#cores[@]} ${counts#,} $smt"
} 2>/dev/null

# Set _ps_smt, what this script may use of its host, and the cores of a node: in a job, also those that it lacks.
_ps_look_at_own_host() {
    local file cpus=''
    read -r _ _ own_host _ _ _ own_size own_sockets _ps_smt < <(_ps_where_am_i)
    node_size=$own_size
    [[ $_ps_job_id ]] || return 0
    for file in /sys/fs/cgroup/{cpuset.cpus.effective,cpuset/cpuset.effective_cpus} /sys/devices/system/cpu/online; do
        [[ $cpus || ! -r $file ]] || read -r cpus <"$file"
    done
    read -r _ _ _ _ _ _ node_size _ < <(_ps_where_am_i "$cpus")
}

# _ps_read_answer FILE: fill the caller's `count`, `placement`, `on_host` and `alike`.
_ps_read_answer() {
    local line words key
    count=0 placement='' on_host=() alike=()
    while read -r line; do
        [[ $line == *'perfstudy-rank '* ]] || continue
        read -r -a words <<<"${line#*perfstudy-rank }"
        ((${#words[@]} == 8)) || continue
        key="${words[1]} ${words[3]} ${words[5]} ${words[6]}" # the ranks that have the same cores
        alike[$key]=$((${alike[$key]:-0} + 1)) on_host[${words[1]}]=$((${on_host[${words[1]}]:-0} + 1))
        ((++count > 512)) || placement+="${words[*]:0:5};" # a record stays small
    done <"$1"
}

# _ps_wrong_spread POLICY: print what is wrong with the number of ranks and their hosts.
_ps_wrong_spread() {
    local host map="ppr:\$ranks_per_node:node"
    [[ $1 == none || $1 == sockets ]] || map+=":PE=\$threads"
    local fix="give mpiexec the job's hosts, and add --map-by $map (Open MPI) or -ppn \$ranks_per_node (MPICH)"
    fix+="; give srun -N \$nodes and no other distribution"
    if ((count != ranks)); then
        echo "the launcher starts $count ranks, and the case has $ranks; give the launcher -n \$ranks, or set ranks to $count"
    elif ((${#on_host[@]} < nodes)); then
        echo "the launcher puts the $ranks ranks on ${#on_host[@]} of $nodes nodes; $fix"
    else
        for host in "${!on_host[@]}"; do
            ((${on_host[$host]} > ranks_per_node)) || continue
            echo "the launcher puts ${on_host[$host]} ranks on one node, not $ranks_per_node; $fix"
            break
        done
    fi
}

# _ps_wrong_binding POLICY: print what is wrong with the cores of the ranks.
_ps_wrong_binding() {
    local key host ranges size sockets range core wanted
    local -A is_used=() used=() first=()
    [[ $1 != shared ]] || return 0
    for key in "${!alike[@]}"; do
        read -r host ranges size sockets <<<"$key"
        wanted=0
        case $1 in
            cores) ((size == threads)) || { echo "a rank of $threads threads gets $size cores" && return; } ;;
            none) [[ $host != "$own_host" ]] || wanted=$own_size ;;
            sockets)
                [[ $sockets != *,* ]] || { echo "a rank may run on several sockets" && return; }
                [[ $host != "$own_host" || ! ,$own_sockets =~ ,${sockets%=*}=([0-9]+) ]] || wanted=${BASH_REMATCH[1]}
                ;;
        esac
        ((size >= wanted)) || { echo "a rank gets $size of the $wanted cores that it should have" && return; }
        if [[ $1 == none || $1 == sockets ]]; then
            range=$host
            [[ $1 == none ]] || range+=" ${sockets%=*}"
            [[ ${first[$range]:=$ranges} == "$ranges" ]] || { echo "the ranks of ${host%%@*} are bound apart" && return; }
        fi
        [[ $1 == cores ]] || ((${on_host[$host]} * threads <= node_size)) || continue # they have to share
        if ((${alike[$key]} * threads > size)); then
            echo "$((${alike[$key]} * threads)) threads share $size of the $node_size cores of ${host%%@*}" && return
        fi
        for range in ${ranges//,/ }; do
            for ((core = ${range%-*}; core <= ${range#*-}; core++)); do
                [[ ${is_used[$host $core]-} ]] || used[$host]=$((${used[$host]:-0} + 1)) is_used[$host $core]=1
            done
        done
    done
    for host in "${!used[@]}"; do
        ((${on_host[$host]} * threads > ${used[$host]})) || continue
        echo "$((${on_host[$host]} * threads)) threads share ${used[$host]} of the $node_size cores of ${host%%@*}" && return
    done
}

# _ps_binding_fix POLICY
_ps_binding_fix() {
    if [[ $1 == cores ]] && ((ranks_per_node * threads > node_size)); then
        echo "a node has only $node_size cores, so ask for fewer ranks or threads"
    elif ((own_size < node_size && own_size < ranks_per_node * threads)); then
        echo "the job has $own_size cores there, so let scheduler.request ask for \$threads cores for each rank"
    elif [[ $1 == default ]]; then
        echo "take the binding out of the launcher or the study, or set bind to shared if that is meant"
    elif [[ $1 == cores ]]; then
        echo "the launcher must bind (srun needs -c \$threads and a Slurm that pins), without --hint or --map-by; or set bind to default"
    else
        echo "the launcher must bind (srun needs a Slurm that pins), without -c, --hint or --map-by; or set bind to default"
    fi
}

# _ps_find_way POLICY MORE_RANKS...: write the way that works and the placement, or else why there is none.
_ps_find_way() {
    local way ways=() status count placement wrong fault='' own_host own_size own_sockets node_size
    local probe=("$BASH" "$_ps_asked_in.sh")
    local -A on_host alike
    for count in "${@:2}"; do probe+=(: -n "$count" "$BASH" "$_ps_asked_in.sh"); done
    { declare -f _ps_where_am_i && echo _ps_where_am_i; } >"$_ps_asked_in.sh"
    _ps_look_at_own_host
    _ps_list_ways "$1"
    for way in "${ways[@]}"; do
        # shellcheck disable=SC2086 # a way is one word or two
        (_ps_bind $way && _ps_launch "${probe[@]}") >"$_ps_asked_in.log" 2>&1
        status=$?
        _ps_read_answer "$_ps_asked_in.log"
        if ((status == 0 && count)); then
            wrong=$(_ps_wrong_spread "$1")
            [[ ! $wrong || $fault ]] || { echo "$wrong" >"$_ps_asked_in.broken" && return; }
            wrong=${wrong:-$(_ps_wrong_binding "$1")}
            [[ $wrong ]] || { printf '%s\n' "$_ps_smt" "$way" "${placement%;}" >"$_ps_asked_in" && return; }
            fault=${fault:-$wrong; $(_ps_binding_fix "$1")}
        elif [[ $fault ]]; then
            : # this launcher refuses this way
        elif [[ $1 == default || $1 == shared ]]; then # the run will show what is wrong
            printf '%s\n' "$_ps_smt" default '' >"$_ps_asked_in" && return
        else
            wrong=$(grep -m 2 '[[:alpha:]]' "$_ps_asked_in.log")
            fault="the launcher does not tell where its ranks are${wrong:+: ${wrong//$'\n'/ }}"
        fi
        ps_renew_time_limit
    done
    if [[ $1 != default ]]; then fault="bind=$1 is not kept: $fault"; fi
    echo "$fault" >"$_ps_asked_in.broken"
}

# ps_place FILE POLICY MORE_RANKS...: bind the launcher, which is asked once in an allocation, or block the run.
# MORE_RANKS are the counts of the further programs that the command hands to the launcher, each after a colon.
ps_place() {
    local way placement
    _ps_asked_in=$1.${_ps_job_id:-$PPID}
    if [[ ! -s $_ps_asked_in && ! -s $_ps_asked_in.broken ]]; then
        mkdir -p "${1%/*}"
        _ps_find_way "${@:2}"
    fi
    [[ ! -s $_ps_asked_in.broken ]] || _ps_block "$(<"$_ps_asked_in.broken")"
    { read -r _ps_smt && read -r way && read -r placement; } <"$_ps_asked_in" ||
        ps_fail "the placement of its ranks cannot be noted: the disk is full or over quota"
    # shellcheck disable=SC2086 # a way is one word or two
    _ps_bind $way
    [[ ! $placement ]] || printf 'bound=%s\nplacement=%s\n' "$way" "$placement" >>"$_ps_record"
}
