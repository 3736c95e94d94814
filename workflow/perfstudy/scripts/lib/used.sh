# shellcheck shell=bash disable=SC2154
# Records the user's files that a step has used, and that no hash holds. preflight/outdated.py reads the notes.

# ps_note_used STORE WORD...: each word may name a file, a folder, or a program on PATH. With a STORE, whose files
# are left out, it also notes the libraries that the programs load. Fail if there is no such file at all.
# `_ps_planned` has the further files that the plan has found.
ps_note_used() {
    local word line programs=() files=() libraries=() folders=()
    local -A seen=()
    _ps_libraries=''
    for word in "${@:2}" ${_ps_planned[@]+"${_ps_planned[@]}"}; do
        if [[ $word =~ ^[A-Za-z_][A-Za-z0-9_.+-]*$ ]] && hash "$word"; then word=${BASH_CMDS[$word]-}; fi
        [[ ! $word =~ ^[^/]*[=@](/.*) ]] || word=${BASH_REMATCH[1]}
        [[ $word && ! ${seen[${word%/}/]-} ]] || continue
        seen[${word%/}/]=1
        if [[ $word == /?* && -d $word ]] && _ps_is_unwatched "${word%/}/" "$1"; then folders+=("${word%/}"); fi
        [[ -f $word ]] || continue
        [[ $word == /* || $PWD/ == "$_ps_folder"/* ]] || word=${PWD%/}/${word#./}
        if [[ $word == /* ]] && _ps_is_unwatched "$word" "$1"; then files+=("$word"); fi
        [[ ! -x $word ]] || { [[ $word =~ @SYSTEM@ && ! ${LD_LIBRARY_PATH-}${LD_PRELOAD-} ]] || programs+=("$word"); }
    done
    if [[ $1 ]] && ((${#programs[@]})); then
        while IFS= read -r line; do
            [[ $line =~ [[:space:]](/.*)\ \(0x ]] || continue
            word=${BASH_REMATCH[1]}
            if _ps_is_unwatched "$word" "$1"; then libraries+=("$word"); elif [[ ! $word =~ @SYSTEM@ ]]; then continue; fi
            _ps_libraries+=$word:
        done < <(ldd "${programs[@]}")
        ps_note libraries "$_ps_libraries"
    fi
    ((${#files[@]} == 0)) || _ps_note_files '' "${files[@]}"
    ((${#libraries[@]} == 0)) || _ps_note_files changed "${libraries[@]}"
    for word in ${folders[@]+"${folders[@]}"}; do _ps_note_folder "$word"; done
    ((${#files[@]} + ${#libraries[@]} + ${#folders[@]}))
} 2>/dev/null

# _ps_is_unwatched FILE STORE
_ps_is_unwatched() {
    local input
    [[ ! $1 =~ @SYSTEM@ && $1 != *$'\n'* && $1 != "${2:-/nowhere}"/* ]] || return 1
    [[ $1 != "${CONDA_PREFIX:-/nowhere}"/* || ! ${_ps_conda-} ]] || return 1
    [[ $1 != */../* ]] || set -- "$(realpath -- "$1")/"
    for input in "${!_ps_touched[@]}"; do [[ $1 != "$input" && $1 != "$input"/* ]] || return 1; done
}

# _ps_note_files STATE FILE...: one that has changed during the step gets STATE. With none, it is noted as
# written: "new" if the step made it, and else with its time, since the user may have saved it.
# Root's files are the site's, and differ between a login node and the others.
_ps_note_files() {
    local owner mode size born modified file state
    while read -r owner mode size born modified file; do
        ((owner != 0 || EUID == 0)) || continue
        modified=${modified/,/.} born=${born//[!0-9]/}
        if ((${modified/./} > ${_ps_started/./} - 10000)); then # the kernel's clock for files lags by a tick
            state=$1
            if ((10#0$born > ${_ps_started/./} - 10000)) && [[ " ${_ps_planned[*]-} " != *" $file "* ]]; then modified=new; fi
            [[ $state ]] || ps_note "written.${file//=/%3D}" "$modified"
        elif ((size > @LARGE@)) || [[ $mode == *00 ]]; then # a checksum could give a short secret away
            state="$size bytes of ${modified%.*}"
        else
            state=$(sha256sum <"$file" && stat --dereference --format=%.6Y -- "$file")
            if [[ ${state/,/.} == *"$modified" ]]; then state=${state:0:16}; else state=changed; fi # saved just now
        fi
        [[ ! $state ]] || ps_note "file.${file//=/%3D}" "$state"
    done < <(stat --dereference --format='%u %a %s %.6W %.6Y %n' -- "${@:2}")
}

# _ps_note_folder FOLDER: by its files' names, sizes and times. If the step has written there, only code counts,
# and if it has written code, nothing does. A folder such as /tmp is everybody's. Python's bytecode changes nothing.
# `marks` gets a letter for each entry: c for code that the step wrote, w for other output, and else a dot.
_ps_note_folder() {
    local marks state kind='' wanted=(-type f) code=(-type f \( @CODE@ \))
    local walk=(find "$1/" \( -name .git -o -name __pycache__ \) -prune -o -name store -exec test -f {}/format \; -prune)
    [[ ! -k $1 ]] && { ((EUID == 0)) || [[ $(stat --dereference --format=%u -- "$1") != 0 ]]; } || return 0
    marks=$("${walk[@]}" -printf w -o -newermt "@$_ps_started" \( -type f -o ! -exec test -d {}/__pycache__ \; \) \
        \( "${code[@]}" -printf c -o -printf w \) -o -printf . | head -c $((@MOST_FILES@ + 1))) || true
    [[ $marks != *c* ]] || return 0
    if ((${#marks} > @MOST_FILES@)); then
        # `files` cannot take a folder for output. For any other, the next run stops and asks for that.
        [[ $marks == *w* ]] || ps_note "file.${1//=/%3D}" "too large"
        return 0
    fi
    [[ $marks != *w* ]] || kind='code ' wanted=("${code[@]}")
    # A file that was saved just now is left out, so that the next run sees a change.
    state=$("${walk[@]}" -o "${wanted[@]}" ! -newermt "@$_ps_started" -printf '%P %s %Ts\0' | LC_ALL=C sort -z | sha256sum) || true
    ps_note "file.${1//=/%3D}" "$kind${state:0:16}"
}
