# shellcheck shell=bash
# Environment modules for a step of perfstudy, with Lmod or Tcl Modules.
#
# `module` often fails silently, with exit code 0. So each command is checked against
# what is loaded afterwards, and the whole set against what its modulefiles require.

declare -gA _ps_asked=()  # for each module that the study asked for, the name that it used
declare -gA _ps_waived=() # the names that the study swapped or unloaded on purpose
declare -gA _ps_brought=() # for each module that a command loaded, the module that the command named
_ps_commands=0

_ps_list() { IFS=: read -r -a _ps_loaded <<<"${LOADEDMODULES-}"; }

_ps_is_loaded() { [[ :${LOADEDMODULES-}: == *":$1:"* ]]; }

# _ps_find SPEC: set _ps_found to the loaded module that matches NAME or NAME/PARTIAL_VERSION.
_ps_find() {
    local spec=${1%/default}
    _ps_list
    for _ps_found in "${_ps_loaded[@]}"; do
        [[ $_ps_found == "$spec" || $_ps_found == "$spec"/* || ($spec == */* && $_ps_found == "$spec"[.-]*) ]] && return
    done
    _ps_found=
    return 1
}

_ps_file_of() { if [[ ${LMOD_CMD-} ]]; then module --redirect --location show "$1"; else module path "$1"; fi; } 2>/dev/null

# _ps_find_alias NAME/VERSION: like _ps_find, for a module that has loaded under another name.
_ps_find_alias() {
    local file files index
    [[ $1 == */* ]] && file=$(_ps_file_of "$1") && [[ -f $file ]] || return 1
    # Lmod can fall back to the default in silence. A real alias is declared in a modulerc.
    IFS=: read -r -a files <<<"${LMOD_MODULERCFILE:-${MODULERCFILE-}}"
    [[ ${file%.lua} == */"$1" || $file != "$(_ps_file_of "${1%/*}")" ]] ||
        grep -qsrwF -- "${1##*/}" "${file%/*}"/{,../}.modulerc{,.lua} "${files[@]}" || return 1
    _ps_list
    IFS=: read -r -a files <<<"${_LMFILES_-}"
    for index in "${!_ps_loaded[@]}"; do
        _ps_found=${_ps_loaded[index]}
        [[ ${files[index]-} != "$file" ]] || return 0
        # A modulefile may hand over to another of its own name, often a hidden one.
        [[ $_ps_found != "${1%%/*}"/* || $(<"$file") != *"$_ps_found"* ]] || return 0
    done
    _ps_found=
    return 1
}

_ps_module_fail() {
    ps_note modules "${LOADEDMODULES-}"
    ps_note module_commands "$_ps_commands"
    ps_note module_suspects "$2"
    ps_fail "$1"
}

# ps_find_module [FILE]: define the `module` function, which a batch job's shell often lacks.
ps_find_module() {
    local file files=(/etc/profile.d/{z00_lmod,lmod,modules,00-modulepath,zz-cray-pe,cray-pe}.sh
        {/opt/cray/pe,/usr/share}/lmod/lmod/init/profile {/usr/share/{M,m}odules,/opt/cray/pe/modules/default}/init/bash)
    # A profile script sets MODULEPATH, and the init script does not.
    if [[ ${MODULEPATH-} ]]; then files=("${MODULESHOME-}/init/bash" "${files[@]}"); else files+=("${MODULESHOME-}/init/bash"); fi
    if [[ ${1-} ]]; then
        files=("$1")
        unset -f module
    fi
    set --
    for file in "${files[@]}"; do
        # shellcheck source=/dev/null
        declare -F module >/dev/null || [[ ! -r $file ]] || source "$file"
    done
    declare -F module >/dev/null ||
        ps_fail "there is no module command here; set module_init in the machine's file to the script that defines it"
    export LMOD_PAGER=none MODULES_PAGER=cat
    unset LMOD_DISABLE_SAME_NAME_AUTOSWAP
}

# Go back to the site's defaults, or where it has none, to no modules.
_ps_reset() {
    local path=${MODULEPATH-}
    if [[ ${LMOD_CMD-} && ${LMOD_SYSTEM_DEFAULT_MODULES-} ]]; then
        module reset
    elif [[ ${__MODULES_LMINIT-} == *'module load'* ]]; then
        module reset
    else
        module purge
        # Sticky modules belong to the site, so they stay.
        [[ ! ${LOADEDMODULES-} ]] || ps_note module_leftovers "$LOADEDMODULES"
        [[ $1 != asked ]] || ps_note module_no_defaults true
    fi
    export MODULEPATH=${MODULEPATH:-$path}
}

_ps_load() {
    local before=${LOADEDMODULES-}
    if ! _ps_find "$1" && ! { _ps_find "${1%/*}" && _ps_find_alias "$1"; }; then
        if [[ $1 == */* ]] && _ps_find "${1%/*}" && [[ ${LMOD_CMD-} || $_ps_found == */[0-9]* ]]; then
            [[ ! ${_ps_asked[$_ps_found]-} || ${_ps_asked[$_ps_found]} != */* ]] ||
                _ps_module_fail "$1 clashes with $_ps_found, which was asked for earlier; keep one, or write 'swap $1'" "$1 $_ps_found"
            unset "_ps_asked[$_ps_found]"
            module swap "$_ps_found" "$1"
        else
            module load "$1"
        fi
    fi
    _ps_claim_module "$1" "$before"
}

_ps_swap() {
    local before=${LOADEDMODULES-} new=${2:-$1} old=$1
    [[ $# == 2 ]] || old=${1%/*}
    if _ps_find "$old"; then
        _ps_release "$_ps_found"
        module swap "$_ps_found" "$new"
    else
        module load "$new"
    fi
    _ps_claim_module "$new" "$before"
}

_ps_unload() {
    _ps_find "$1" || return 0
    local name=$_ps_found
    _ps_release "$name"
    # By default, Tcl Modules also unloads the module that loaded this one.
    if [[ ${LMOD_CMD-} || ! ${MODULES_CMD-} ]]; then module unload "$name"; else module unload --no-auto --force "$name"; fi
    ! _ps_is_loaded "$name" || _ps_module_fail "$name is still loaded after 'module unload'" ""
}

_ps_release() {
    unset "_ps_asked[$1]"
    _ps_waived[${1%/*}]=1
}

# _ps_claim_module SPEC LIST_BEFORE: fail unless the module is loaded now, and note what it loaded.
_ps_claim_module() {
    local name
    if ! _ps_find "$1" && ! _ps_find_alias "$1"; then
        # An alias of a whole name is known only to the module command.
        if [[ ${LOADEDMODULES-} == "$2" ]] || ! module is-loaded "$1"; then
            _ps_module_fail "module $1 does not load: it is unknown here, or refuses what is loaded" "$1"
        fi
        _ps_found=${LOADEDMODULES##*:}
    fi
    _ps_asked[$_ps_found]=$1
    for name in "${_ps_loaded[@]}"; do
        [[ :$2: == *":$name:"* ]] || _ps_brought[$name]=$1
    done
}

# ps_module VERB [NAME...]: run one module command, and fail if it displaced an earlier module.
ps_module() {
    local name
    # What the user had loaded must not reach the step.
    ((_ps_commands++)) || [[ $1 == reset || $1 == purge ]] || _ps_reset implied
    case $1 in
        reset) _ps_reset asked; _ps_asked=() _ps_brought=() ;;
        purge) module purge; _ps_asked=() _ps_brought=() ;;
        use) module use "$2" ;;
        *) "_ps_$1" "${@:2}" ;;
    esac
    for name in "${!_ps_asked[@]}"; do
        _ps_is_loaded "$name" && continue
        _ps_find "${name%/*}" &&
            _ps_module_fail "'$*' silently replaced $name with $_ps_found" "${*: -1} ${_ps_asked[$name]}"
        _ps_module_fail "'$*' unloaded $name or made it inactive" "${*: -1} ${_ps_asked[$name]}"
    done
}

# _ps_unmet MODULE...: set _ps_need to a version that one of them asks for and that is not loaded.
_ps_unmet() {
    local line words
    while IFS= read -r line; do
        [[ $line =~ ^[[:space:]]*(load|always_load|depends_on|always-load|depends-on|module[[:space:]]+(load|add))[\([:space:]](.*) ]] || continue
        read -r -a words <<<"${BASH_REMATCH[3]//[\",\)]/ }"
        for _ps_need in "${words[@]}"; do
            [[ $_ps_need == */[0-9]* && ! ${_ps_waived[${_ps_need%/*}]-} ]] || continue
            ! _ps_find "$_ps_need" || continue
            ! { _ps_find "${_ps_need%/*}" && _ps_find_alias "$_ps_need"; } || continue
            _ps_find "${_ps_need%/*}" || [[ ${_ps_brought[$_ps_need]-} ]] && return
        done
    done <<<"$(module show "$@" 2>&1)"
    return 1
}

# Fail if two versions of a module are loaded, or if a modulefile needs another version than the loaded one.
ps_verify_modules() {
    local name ours=()
    local -A seen=()
    _ps_list
    for name in "${_ps_loaded[@]}"; do
        if [[ $name == */[0-9]* ]]; then
            [[ ! ${seen[${name%/*}]-} ]] || _ps_module_fail "${seen[${name%/*}]} and $name are both loaded" \
                "${_ps_brought[$name]-} ${_ps_brought[${seen[${name%/*}]}]-}"
            seen[${name%/*}]=$name
        fi
        [[ ! ${_ps_brought[$name]-} ]] || ours+=("$name")
    done
    ((${#ours[@]})) && _ps_unmet "${ours[@]}" || return 0
    for name in "${ours[@]}"; do
        _ps_unmet "$name" || continue
        _ps_module_fail "$name needs $_ps_need, but ${_ps_found:-no ${_ps_need%/*}} is loaded" \
            "${_ps_brought[$name]} ${_ps_brought[${_ps_found:-$name}]-}"
    done
}

# _ps_version_key VERSION: set _ps_key to text that sorts like the version, with words before numbers.
_ps_version_key() {
    local rest=$1 format
    _ps_key=
    while [[ $rest =~ (0*([0-9]+)|[A-Za-z]+)(.*) ]]; do
        rest=${BASH_REMATCH[3]} format=%-20.20s
        [[ ! ${BASH_REMATCH[2]} ]] || format='~%19s'
        printf -v _ps_key "%s$format" "$_ps_key" "${BASH_REMATCH[2]:-${BASH_REMATCH[1]}}"
    done
}

# _ps_match NAME [OPERATOR VERSION]...: set _ps_matches to the loaded modules that fit a conflict rule.
# A version is cut or padded to the length of the bound, so 7.1.0-GCC-13 equals 7.1, and 7.1 equals 7.1.0.
_ps_match() {
    local name bounds=("${@:2}") index version bound order
    _ps_matches=()
    _ps_list
    for name in "${_ps_loaded[@]}"; do
        [[ ${name,,}/ == "${1,,}"/* ]] || continue
        for ((index = 0; index < ${#bounds[@]}; index += 2)); do
            version=${name:${#1}+1} bound=${bounds[index + 1]} order='>'
            [[ $version == [0-9]* ]] || continue 2
            [[ $bound == *-* ]] || version=${version%%-*}
            _ps_version_key "$version${bound//?/.0}" && version=$_ps_key
            _ps_version_key "$bound"
            if [[ $version == "$_ps_key"* ]]; then order='='; elif [ "$version" \< "$_ps_key" ]; then order='<'; fi
            [[ ${bounds[index]/!=/<>} == *"$order"* ]] || continue 2
        done
        _ps_matches+=("$name")
    done
}

# ps_unload_conflict INIT_FILE NAME [OPERATOR VERSION]...: unload the modules that fit a rule.
ps_unload_conflict() {
    local name
    _ps_match "${@:2}"
    for name in "${_ps_matches[@]}"; do
        declare -F module >/dev/null || ps_find_module "$1"
        _ps_unload "$name"
        ps_note "unloaded.$2" "$name"
    done
}

# ps_list_versions MODULE...: print the modules and their installed versions, the oldest first.
ps_list_versions() {
    local name installed
    installed=$(for name; do module -t avail "${name%/*}"; done 2>&1)
    for name in "$@" $installed; do
        name=${name%%[(<:]*}
        _ps_version_key "$name"
        printf '%s\t%s\n' "$_ps_key" "$name"
    done | LC_ALL=C sort -u | cut -f2
}
