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
