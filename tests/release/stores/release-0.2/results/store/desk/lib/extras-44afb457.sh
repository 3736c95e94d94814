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

# ps_write_deck NAME TEXT
ps_write_deck() {
    [[ $1 != */* ]] || mkdir -p -- "${1%/*}"
    printf %s "$2" >"$1"
    [[ $2 != '#!'* ]] || chmod +x -- "$1"
}

# ps_copy_source FOLDER [OWN]: give this build a copy of its own, since builds often write into their source.
ps_copy_source() {
    ps_enter "$source"
    find "$1" -mindepth 1 -maxdepth 1 ! -name .git -exec cp --archive --reflink=auto --target-directory=. {} +
    [[ ! -e $1/.git ]] || cp --archive --link "$1/.git" . 2>/dev/null || cp --archive --update "$1/.git" .
    _ps_age_products "${2-}"
}

# Date back what an earlier build left in the source, so that make builds it again with this build's options.
_ps_age_products() {
    local file magic
    find . -name .git -prune -o -type f \( -name '*.[oa]' -o -name '*.so' -o -name '*.so.*' -o -name '*.l[oa]' \
        -o -name '*.mod' -o -name '*.obj' -o -name '*.[gp]ch' -o -name '*.class' -o -name '*.cubin' \
        -o -name '*.ptx' \) -exec touch --date=@1 {} +
    while IFS= read -r -d '' file; do
        IFS= LC_ALL=C read -r -n 4 magic <"$file" || continue
        [[ $magic != $'\177ELF' ]] || touch --date=@1 "$file"
    done < <(find . -name .git -prune -o -type f -perm -u+x -print0)
    [[ $1 ]] || return 0
    # In the user's own folder, also the targets of hand-written makefiles. Autotools ship theirs on purpose.
    while IFS= read -r -d '' file; do
        [[ ! -e $file.in && ! -e $file.am ]] || continue
        sed -nE 's/^([[:alnum:]_][^:=$%#]*):([^=]|$).*/\1/p' "$file" | tr -s ' \t' '\n' |
            { grep -vE '^(.*/)?(GNUm|m|M)akefile$|\.\./' || true; } |
            (cd "${file%/*}" && xargs --no-run-if-empty --delimiter='\n' touch --no-create --no-dereference --date=@1 --)
    done < <(find . -name .git -prune -o -type f \( -iname makefile -o -name GNUmakefile \) -print0)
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

# ps_bind POLICY THREADS: each launcher reads its own variables, and ignores the others.
ps_bind() {
    local level=$1 map='' hydra=$1
    case $1 in
        cores) level=core map=slot:PE=$2 hydra=core:$2 ;;
        sockets) level=socket map=socket hydra=socket ;;
    esac
    export SLURM_CPU_BIND=$1 HYDRA_BINDING=$hydra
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
    local node=${SLURMD_NODENAME:-}
    [[ ${node:-$host} == "${host%%.*}" || ${node:-$host} == "$host" ]] || host=$node@$host
    echo "perfstudy-rank ${PMIX_RANK:-${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-${FLUX_TASK_RANK:-${PALS_RANKID:-${SLURM_PROCID:-0}}}}}} $host $cpus ${ranges#,} ${gpus// /}"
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
    if (($1)) && tail -c 20000 "$_ps_folder"/log* | grep -qE "$signs"; then
        echo "MPI cannot start under this launcher; $_ps_launcher_fix" >"$_ps_asked_in.broken"
        ps_note reason "$(<"$_ps_asked_in.broken")"
    fi
}

# shellcheck shell=bash disable=SC2154
# Runs commands in an Apptainer container. The launcher, modules and `setup` stay outside.

_ps_find_apptainer() {
    _ps_apptainer=$(type -P apptainer singularity | head -n 1)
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
        path=${path//\"/\"\"} # a mount is a line of CSV
        _ps_inside+=(--mount "type=bind,\"source=$path\",\"destination=$path\"")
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
