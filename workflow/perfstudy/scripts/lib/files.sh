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
    chmod --reference="$1" .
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
