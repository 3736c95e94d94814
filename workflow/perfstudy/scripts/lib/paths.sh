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
