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
    done < <(find "$1/" \( "${pruned[@]}" \) -prune -o -type f \( \( @SCRIPTS@ \) \( -newerct "@$2" -print -o -true \) \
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
