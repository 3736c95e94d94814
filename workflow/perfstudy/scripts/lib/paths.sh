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
