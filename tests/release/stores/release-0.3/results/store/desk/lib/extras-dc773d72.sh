# shellcheck shell=bash disable=SC2154
# Puts needed builds and conda environments on the search paths.

# ps_prepend VARIABLE FOLDER...: put the folders that exist on a search path.
ps_prepend() {
    local folder
    for folder in "${@:2}"; do
        [[ ! -d $folder ]] || export "$1=$folder${!1:+:${!1}}"
    done
}

ps_use_install() {
    ps_prepend PATH "$1/bin"
    ps_prepend CPATH "$1/include"
    ps_prepend LIBRARY_PATH "$1"/lib{64,}
    ps_prepend LD_LIBRARY_PATH "$1"/lib{64,}
    ps_prepend PKG_CONFIG_PATH "$1"/{share,lib64,lib}/pkgconfig
    ps_prepend CMAKE_PREFIX_PATH "$1"
}

# Run the packages' activation scripts. They do not get to choose the compilers and their flags: the study does.
_ps_activate() {
    local _ps_file _ps_name _ps_kept=(CC CXX FC F77 F90 {C,CXX,F,FORTRAN,CPP,LD}FLAGS CMAKE_ARGS)
    local -A _ps_before=()
    for _ps_name in "${_ps_kept[@]}"; do [[ ! ${!_ps_name+set} ]] || _ps_before[$_ps_name]=${!_ps_name}; done
    for _ps_file in "$1"/etc/conda/activate.d/*.sh; do
        # shellcheck source=/dev/null
        [[ ! -f $_ps_file ]] || source "$_ps_file" >/dev/null
    done
    set +eu
    unset "${_ps_kept[@]}"
    for _ps_name in "${!_ps_before[@]}"; do export "$_ps_name=${_ps_before[$_ps_name]}"; done
    ps_variables
}

# Conda's compilers find their own headers and libraries, and its libraries must not shadow the system's.
ps_use_conda() {
    local packages=()
    mapfile -t packages <"$1/.perfstudy-ready"
    printf -v _ps_conda '%s:' ${_ps_conda:+"${_ps_conda%:}"} "${packages[@]}"
    ps_note conda "${_ps_conda%:}"
    export CONDA_PREFIX=$1
    ps_prepend PATH "$1/bin"
    ps_prepend PKG_CONFIG_PATH "$1/lib/pkgconfig"
    ps_prepend CMAKE_PREFIX_PATH "$1"
    _ps_activate "$1"
}

# shellcheck shell=bash disable=SC2154
# Records the versions of a step's compilers, MPI, program and GPU.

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

# shellcheck shell=bash disable=SC2154
# Guards what a step reads: the user's files, and its source.

_ps_input_changed() {
    _ps_block "$1 changed after the study was planned; the same command goes on with its new content. A run must write into its own folder, never into an input"
}

# ps_watch PATH FILES SINCE SHA256 [PATTERN...]: fail unless an input is as the plan saw it.
# It had this many files, none changed after SINCE. A single file has a SHA256. Patterns are left out.
ps_watch() {
    local found pattern pruned=(-false) since=${_ps_touched[$1]:-$3}
    for pattern in "${@:5}"; do pruned+=(-o -path "$pattern"); done
    found=$(
        exec 2>/dev/null
        find -L "$1" \( "${pruned[@]}" \) -prune -o -type f \( -newerct "@$since" -printf ! -o -printf . \)
        [[ $4 ]] || find -H "$1" \( "${pruned[@]}" \) -prune -o -type l -newerct "@$since" -printf !
    ) || true
    if [[ $found != *!* && ${#found} == "$2" ]]; then
        _ps_touched[$1]=$since
        return 0
    fi
    # A file that was only touched will do, unless the step may have read another content meanwhile.
    [[ $4 && ! ${_ps_touched[$1]+seen} && -f $1 ]] || _ps_input_changed "$1"
    since=$(find -L "$1" -printf %C@)
    [[ $(sha256sum <"$1") == "$4"* ]] || _ps_input_changed "$1"
    _ps_touched[$1]=$since
}
declare -gA _ps_touched=()

# ps_watch_tree FOLDER SINCE: the same for a container's sandbox, whose links lead nowhere out here.
ps_watch_tree() { [[ -d $1 && ! $(find "$1/" -newerct "@$2" -print -quit 2>/dev/null) ]] || _ps_input_changed "$1"; }

# ps_watch_scripts FOLDER SINCE NOTES [PATTERN...]: the same for the scripts beside one that the step starts.
# Any other file there that has changed during the step is its output, and is added to NOTES: see store/written.py.
ps_watch_scripts() {
    local found pattern pruned=(-false)
    for pattern in "${@:4}"; do pruned+=(-o -path "$pattern"); done
    _ps_tick
    while IFS= read -r found; do
        [[ $found == '>'* ]] || _ps_input_changed "$found"
        { printf '%s\n' "$found" >>"$3"; } 2>/dev/null || true
    done < <(find "$1/" \( "${pruned[@]}" \) -prune -o -type f \( \( -name '*.py' -o -name '*.sh' -o -name '*.bash' -o -name '*.pl' -o -name '*.pm' -o -name '*.rb' -o -name '*.jl' -o -name '*.R' -o -name '*.r' -o -name '*.js' -o -name '*.lua' -o -name '*.tcl' \) \( -newerct "@$2" -print -o -true \) \
        -o -newermt "@$_ps_started" -printf ">$_ps_now %p\n" \) 2>/dev/null)
}

# ps_write_deck NAME TEXT
ps_write_deck() {
    [[ $1 != */* ]] || mkdir -p -- "${1%/*}"
    printf %s "$2" >"$1"
    [[ $2 != '#!'* ]] || chmod +x -- "$1"
}

# ps_copy_source FOLDER: give this build a copy of its own, since builds often write into their source.
ps_copy_source() {
    ps_enter "$source"
    chmod --reference="$1" .
    find "$1" -mindepth 1 -maxdepth 1 ! -name .git -exec cp --archive --reflink=auto --target-directory=. {} +
    [[ ! -e $1/.git ]] || cp --archive --link "$1/.git" . 2>/dev/null || cp --archive --update "$1/.git" .
    _ps_date_back_compiled_files
}

# So make builds them again with this build's options, and a library that has no rule can still be linked.
_ps_date_back_compiled_files() {
    local file magic
    find . -name .git -prune -o -type f \( -name '*.[oa]' -o -name '*.so' -o -name '*.so.*' -o -name '*.l[oa]' \
        -o -name '*.mod' -o -name '*.obj' -o -name '*.[gp]ch' -o -name '*.class' -o -name '*.cubin' \
        -o -name '*.ptx' \) -exec touch --date=@1 {} +
    while IFS= read -r -d '' file; do
        IFS= LC_ALL=C read -r -n 4 magic <"$file" || continue
        [[ $magic != $'\177ELF' ]] || touch --date=@1 "$file"
    done < <(find . -name .git -prune -o -type f -perm -u+x -print0)
}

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

# ps_has_same_mpi PROGRAM TEST OTHERWISE: whether an installed program uses the MPI library of the test.
# OTHERWISE is the answer, true or false, for a program that does not show its library, such as a script.
ps_has_same_mpi() {
    local program libraries=() pattern='libmpi(ch|_cray|_gnu[_0-9]*)?\.so[.0-9]* => ([^ ]+)'
    for program in "$1" "$2"; do
        [[ $(ldd "$(type -P "$program")") =~ $pattern ]] || { "$3"; return; }
        libraries+=("${BASH_REMATCH[2]}")
    done
    [[ ${libraries[0]} -ef ${libraries[1]} ]]
} 2>/dev/null

# The EXIT trap around the program. If MPI could not start, it cannot in this allocation's other runs either.
ps_judge_launch() {
    local signs='(rror|ailed|ABORT).* in (internal_|P)?MPI_Init|direct launched using|PMI[2xX]?_[Ii]nit.* (failed|returned)'
    if (($1)) && grep -qE "$signs" < <(tail -c 20000 "$_ps_folder"/log*); then
        echo "MPI cannot start under this launcher; $_ps_launcher_fix" >"$_ps_asked_in.broken"
        ps_note reason "$(<"$_ps_asked_in.broken")"
    fi
}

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
        export SLURM_CPU_BIND=$1 HYDRA_BINDING=$hydra PALS_CPU_BIND=$pals PALS_DEPTH=$threads PALS_PPN=$ranks_per_node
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
    local node=${SLURMD_NODENAME:-}
    [[ ${node:-$host} == "${host%%.*}" || ${node:-$host} == "$host" ]] || host=$node@$host
    echo "perfstudy-rank ${PMIX_RANK:-${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-${FLUX_TASK_RANK:-${PALS_RANKID:-${SLURM_PROCID:-0}}}}}} $host $cpus ${ranges#,} ${gpus// /} ${#cores[@]} ${counts#,} $smt"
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

# shellcheck shell=bash disable=SC2154
# Runs commands in an Apptainer container. The launcher, modules and `setup` stay outside.

_ps_find_apptainer() {
    _ps_apptainer=$(type -P apptainer || type -P singularity || true)
    [[ $_ps_apptainer ]] || ps_fail "a container needs apptainer or singularity on PATH; load its module"
}

ps_pull_image() {
    _ps_find_apptainer
    "$_ps_apptainer" pull --disable-cache image.sif "$1"
    ps_note container "$(sha256sum <image.sif | cut -c 1-16)"
}

# ps_use_container IMAGE GPUS PATH...: set `_ps_inside` to the words that go in front of a command.
ps_use_container() {
    local path
    _ps_find_apptainer
    _ps_inside=("$_ps_apptainer" --silent exec)
    if (($2)) && [[ -e /dev/nvidiactl ]]; then _ps_inside+=(--nv); fi
    if (($2)) && [[ -e /dev/kfd ]]; then _ps_inside+=(--rocm); fi
    for path in "${@:3}"; do
        if [[ $path == *[,:\"\\]* ]]; then # --bind cannot say these, and Singularity before 3.9 has no --mount
            path=${path//\"/\"\"} # a mount is a line of CSV
            _ps_inside+=(--mount "type=bind,\"source=$path\",\"destination=$path\"")
        else
            _ps_inside+=(--bind "$path:$path")
        fi
    done
    _ps_inside+=("$1" /bin/sh "$_ps_folder/inside.sh")
}

# A search path extends that of the image. So it is built again, on a mark that stands for the image's.
ps_mark_search_paths() {
    local name
    for name in "$@" "${_ps_search_paths[@]}"; do
        [[ $name != *PATH ]] || export "$name=@$name@"
    done
}
_ps_search_paths=(PATH CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH)

# ps_write_inside NAME...: write the script that sets these variables inside, and then starts a command.
ps_write_inside() {
    local name value quote="'\\''"
    for name in "$@" "${_ps_search_paths[@]}" {C,CXX,F,LD}FLAGS {OMP,GOTO,OPENBLAS,MKL,NUMEXPR}_NUM_THREADS; do
        [[ ${!name+set} && ${!name} != "@$name@" && " ${_ps_written-} " != *" $name "* ]] || continue
        value=${!name//\'/"$quote"} _ps_written+=" $name"
        value=${value//":@$name@"/"'\"\${$name:+:\$$name}\"'"}
        printf "export %s='%s'\n" "$name" "${value//"@$name@"/"'\"\${$name-}\"'"}"
    done
    # shellcheck disable=SC2016 # they expand inside
    printf '%s\n' 'pick() { if command -v "$1" >/dev/null; then echo "$1"; else echo "$2"; fi; }' \
        'export CC="${CC:-$(pick mpicc cc)}" CXX="${CXX:-$(pick mpicxx c++)}" FC="${FC:-$(pick mpifort gfortran)}"' \
        'exec "$@"'
} >"$_ps_folder/inside.sh"

# ps_run_inside BASH: run commands with the step's variables. The image needs bash for it.
ps_run_inside() {
    {
        declare -f ps_note ps_fail ps_last_status ps_variables _ps_version_of ps_note_compilers ps_note_version
        declare -p _ps_record _ps_folder _ps_jobs
        printf 'ps_variables\nprogram=%q\nset -euo pipefail\n%s\nps_last_status $?\n' "${program-}" "$1"
    } >"$_ps_folder/commands.sh"
    "${_ps_inside[@]}" bash "$_ps_folder/commands.sh"
}

# ps_confirm_inside MARKER RANKS: the image's MPI may not understand the launcher, and start lone ranks.
ps_confirm_inside() {
    local marker=$1.${_ps_job_id:-$PPID}
    [[ ! -e $marker.mpi ]] || return 0
    mkdir -p "${1%/*}"
    ps_write_size_program "$marker.c"
    # shellcheck disable=SC2016 # they expand inside
    if "${_ps_inside[@]}" /bin/sh -c '$CC "$1.c" -o "$1.size"' - "$marker" 2>/dev/null; then
        ps_confirm_launcher "$marker.mpi" "$2" "${_ps_inside[@]}" "$marker.size"
    fi
    : >"$marker.mpi"
}
