# shellcheck shell=bash disable=SC2154
# Tests the launcher, which the script has put into the function _ps_launch.

_ps_block() {
    ps_note blocked true
    ps_fail "$1"
}

ps_write_size_program() {
    cat >"$1" <<'END'
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv) {
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("perfstudy-world-size %d\n", size);
    return MPI_Finalize();
}
END
}

# ps_confirm_launcher MARKER RANKS PROGRAM...: once for each marker, check that the ranks form one MPI job.
ps_confirm_launcher() {
    [[ ! -e $1 ]] || return 0
    local sizes
    sizes=$(_ps_launch "${@:3}" 2>&1) || return 0 # the run itself will show what is wrong
    if [[ $sizes =~ perfstudy-world-size\ ([0-9]+) && ${BASH_REMATCH[1]} != "$2" ]]; then
        _ps_block "the launcher starts separate MPI jobs of size ${BASH_REMATCH[1]}, not one of $2 ranks; $_ps_launcher_fix"
    fi
    : >"$1"
}
_ps_launcher_fix="use the launcher of this MPI library, or tell srun its PMI (--mpi=pmix for Open MPI, --mpi=pmi2 for MPICH)"

# ps_bind POLICY THREADS: each launcher reads its own variables, and ignores the others.
ps_bind() {
    local level=$1 map='' hydra=$1
    case $1 in
        cores) level=core map=slot:PE=$2 hydra=core:$2 ;;
        sockets) level=socket map=socket hydra=socket ;;
    esac
    export @BINDING@ HYDRA_BINDING=$hydra
    export OMPI_MCA_hwloc_base_binding_policy=$level PRTE_MCA_hwloc_default_binding_policy=${level/socket/package}
    [[ ! $map ]] || export OMPI_MCA_rmaps_base_mapping_policy=$map PRTE_MCA_rmaps_default_mapping_policy=${map/socket/package}
}

# Runs in each rank, and prints its number, host, CPUs, their physical cores, and GPUs.
_ps_where_am_i() {
    local key cpus range cpu core host ranges='' first=-2 last=-2 devices=() cores=()
    read -r host </proc/sys/kernel/hostname
    while read -r key cpus; do [[ $key != Cpus_allowed_list: ]] || break; done </proc/self/status
    for range in ${cpus//,/ }; do
        for ((cpu = ${range%-*}; cpu <= ${range#*-}; cpu++)); do
            IFS=,- read -r core _ <"/sys/devices/system/cpu/cpu$cpu/topology/thread_siblings_list" || core=$cpu
            cores[core]=1 # a core goes by its first hardware thread
        done
    done
    for core in "${!cores[@]}" 999999; do
        if ((core != last + 1)); then
            ((first < 0)) || ranges+=,$first-$last
            first=$core
        fi
        last=$core
    done
    local gpus=${ROCR_VISIBLE_DEVICES:-${CUDA_VISIBLE_DEVICES:-${HIP_VISIBLE_DEVICES:-${ZE_AFFINITY_MASK:--}}}}
    # Where each rank is confined to one device, all of them call theirs number 0.
    for key in /dev/nvidia[0-9]* /dev/dri/renderD*; do [[ ! -r $key ]] || devices+=("${key##*/}"); done
    [[ $gpus != 0 || ${#devices[@]} != 1 ]] || gpus=${devices[0]}
    local node=@NODE@
    [[ ${node:-$host} == "${host%%.*}" || ${node:-$host} == "$host" ]] || host=$node@$host
    echo "perfstudy-rank @RANK@ $host $cpus ${ranges#,} ${gpus// /}"
} 2>/dev/null

# ps_prove_placement FILE: ask where the ranks land, once in an allocation. Block a run that they do not fit.
ps_prove_placement() {
    local line words placement='' most=0 count=0
    local -A on_host=()
    _ps_asked_in=$1.${_ps_job_id:-$PPID}
    [[ ! -s $_ps_asked_in.broken ]] || _ps_block "$(<"$_ps_asked_in.broken")"
    if [[ ! -s $_ps_asked_in ]]; then
        mkdir -p "${1%/*}"
        { declare -f _ps_where_am_i && echo _ps_where_am_i; } >"$_ps_asked_in.sh"
        { _ps_launch "$BASH" "$_ps_asked_in.sh" 2>&1 && echo; } >"$_ps_asked_in"
    fi
    while read -r line; do
        [[ $line == *'perfstudy-rank '* ]] || continue
        read -r -a words <<<"${line#*perfstudy-rank }"
        ((${#words[@]} == 5)) || continue
        on_host[${words[1]}]=$((${on_host[${words[1]}]:-0} + 1)) count=$((count + 1))
        ((${on_host[${words[1]}]} <= most)) || most=${on_host[${words[1]}]}
        ((count > 512)) || placement+="${words[*]};" # a record stays small
    done <"$_ps_asked_in"
    ((count == ranks)) || return 0 # then this is no launcher of ranks, or the run will show what is wrong
    ps_note placement "${placement%;}"
    local fix="make the launcher spread them: with mpiexec, add the job's host file and --map-by ppr:\$ranks_per_node:node (Open MPI) or -ppn \$ranks_per_node (MPICH)"
    ((${#on_host[@]} >= nodes)) || _ps_block "the launcher puts the $ranks ranks on ${#on_host[@]} of $nodes nodes; $fix"
    ((most <= ranks_per_node)) || _ps_block "the launcher puts $most ranks on one node, not $ranks_per_node; $fix"
}

# The EXIT trap around the program. If MPI could not start, it cannot in this allocation's other runs either.
ps_judge_launch() {
    local signs='(rror|ailed|ABORT).* in (internal_|P)?MPI_Init|direct launched using|PMI[2xX]?_[Ii]nit.* (failed|returned)'
    if (($1)) && grep -qE "$signs" < <(tail -c 20000 "$_ps_folder"/log*); then
        echo "MPI cannot start under this launcher; $_ps_launcher_fix" >"$_ps_asked_in.broken"
        ps_note reason "$(<"$_ps_asked_in.broken")"
    fi
}
