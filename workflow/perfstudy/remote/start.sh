# shellcheck shell=bash disable=SC2154
# Runs in the login shell of a machine that ssh leads to: it starts the agent, or installs perfstudy.
# The caller sets the variables that start with _ps_. The laptop is on the descriptors 8 and 9.

count() { find "$1" -name __pycache__ -prune -o -type f -print | wc -l; }

# Scratch file systems purge old files. Counting a large folder is slow there, so that is done once a day.
is_whole() {
    [[ -s $1/ready ]] || return
    [[ $2 == daily && $(find "$1/ready" -mtime -1) ]] || { (($(count "$1") >= $(<"$1/ready"))) && touch "$1/ready"; }
}

mark_whole() { count "$1" >"$1/ready"; }

is_installed() {
    is_whole "$program" always && "$program/venv/bin/python" -c 'import yaml' 2>/dev/null &&
        { [[ ! -e $program/uses-libraries ]] || is_whole "$libraries" daily; }
}

fitting_python() {
    local python
    for python in "${_ps_pythons[@]}"; do
        "$python" -c "import sys; sys.exit('python%d.%d' % sys.version_info[:2] not in sys.argv)" \
            "${_ps_pythons[@]}" 2>/dev/null && echo "$python" && return
    done
}

# With wheels from the laptop, pip is among them, and asks no index.
install_libraries() (
    rm -rf "$libraries" && mkdir "$libraries" && cd "$libraries" || exit
    if [[ -d $program/wheels ]]; then
        pips=("$program"/wheels/pip-*.whl)
        ln -s "$program/wheels" wheels # pip splits this variable at spaces
        export PYTHONPATH=${pips[0]} PIP_NO_INDEX=1 PIP_FIND_LINKS=wheels
    fi
    bash "$program/perfstudy/bundled/make-venv" "${python:-python3}" --retries=1 "${_ps_needs[@]}" &&
        mark_whole "$libraries"
)

install() {
    local link=$program/perfstudy/remote/link.py python
    mkdir -p "$own/install" && exec 7>>"$own/install/lock" || exit
    ! command -v flock >/dev/null || flock 7 # two machines may share this folder
    if is_installed; then
        cat <&8 >/dev/null
        return
    fi
    rm -rf "$program" && mkdir "$program" && tar -xzmf - -C "$program" <&8 || exit
    python=$(fitting_python)
    if ! { [[ $python ]] && "$python" -P "$link" "$program" "${_ps_needs[@]}"; }; then
        { is_whole "$libraries" always && "$libraries/.venv/bin/python" -c 'import yaml'; } || install_libraries || {
            echo
            "${python:-false}" -P "$link" --platform || echo null
            exit "$_ps_lacks_libraries"
        }
        "$libraries/.venv/bin/python" -P "$link" "$program" && touch "$program/uses-libraries" || exit
    fi
    rm -rf "$program/wheels"
    mark_whole "$program" || exit
}

unset PERFSTUDY_SCRIPT
exec </dev/null
{ : <&8 >&9; } 2>/dev/null || exit 0 # a profile has started a shell that closes them
cd || exit
eval "$_ps_setup" || exit "$_ps_bad_setup"
set +eu
cd || exit
set -- "$_ps_folder"/results*/"$_ps_only_if"
[[ ! $_ps_only_if || -e $1 ]] || exit "$_ps_unused"
{ mkdir -p "$_ps_folder" && cd -P "$_ps_folder" && [[ -w . ]]; } || exit "$_ps_bad_folder"
# The folder may be the user's own, or a whole project's. All but the results go where only this user can look.
own=$PWD/.perfstudy-$EUID
[[ -d $own ]] || mkdir -m 700 "$own" || [[ -d $own ]] || exit "$_ps_bad_folder"
program=$own/install/perfstudy-$_ps_program libraries=$own/install/libraries-$_ps_libraries
if [[ $_ps_action == install ]]; then
    install
    exit "$_ps_installed"
fi
is_installed || exit "$_ps_absent"
exec "$program/venv/bin/python" -P -m perfstudy.remote.agent <&8 >&9 8<&- 9>&-
