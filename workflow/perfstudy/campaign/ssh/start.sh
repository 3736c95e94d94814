# shellcheck shell=bash disable=SC2154
# Runs in the login shell of a machine that ssh leads to: it starts the agent, or installs perfstudy.
# The caller sets the variables that start with _ps_. The session is on the descriptors 8 and 9.

say() { printf '\nperfstudy says %s\n' "$1" >&9 && exit; }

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

install_libraries() (
    rm -rf "$libraries" && mkdir "$libraries" && cd "$libraries" || exit
    if [[ -d $program/wheels ]]; then
        pips=("$program"/wheels/pip-*.whl)
        "$python" -m venv --without-pip .venv &&
            .venv/bin/python "${pips[0]}/pip" install --quiet --compile --no-index --find-links "$program/wheels" "${_ps_needs[@]}"
    else
        bash "$program/perfstudy/bundled/make-venv" "${python:-python3}" --retries=1 "${_ps_needs[@]}"
    fi && mark_whole "$libraries"
)

install() {
    local link=$program/perfstudy/campaign/ssh/link.py python
    mkdir -p "$own/install" && exec 7>>"$own/install/lock" || exit
    ! command -v flock >/dev/null || flock 7 # two machines may share this folder
    if is_installed; then
        cat <&8 >/dev/null
        return
    fi
    rm -rf "$program" && mkdir "$program" && tar -xzmf - -C "$program" <&8 || exit
    python=$(fitting_python)
    if ! { [[ $python ]] && "$python" -P "$link" "$program" "${_ps_needs[@]}"; }; then
        { is_whole "$libraries" always && "$libraries/.venv/bin/python" -c 'import yaml'; } || install_libraries ||
            say "{\"lacks\": $("${python:-false}" -P "$link" --platform || echo null)}"
        "$libraries/.venv/bin/python" -P "$link" "$program" && touch "$program/uses-libraries" || exit
    fi
    rm -rf "$program/wheels"
    mark_whole "$program" || exit
}

cd || exit
eval "$_ps_setup" || say '{"fault": "setup"}'
set +eu
cd || exit
set -- "$_ps_folder"/results*/"$_ps_only_if"
[[ ! $_ps_only_if || -e $1 ]] || say '{"unused": true}'
{ mkdir -p "$_ps_folder" && cd -P "$_ps_folder" && [[ -w . ]]; } || say '{"fault": "folder"}'
# The folder may be the user's own, or a whole project's. All but the results go where only this user can look.
own=$PWD/.perfstudy-$EUID
[[ -d $own ]] || mkdir -m 700 "$own" || [[ -d $own ]] || say '{"fault": "folder"}'
program=$own/install/perfstudy-$_ps_program libraries=$own/install/libraries-$_ps_libraries
if [[ $_ps_action == install ]]; then
    install
    say '{}'
fi
is_installed || say '{"absent": true}'
exec "$program/venv/bin/python" -P -m perfstudy.campaign.ssh.agent <&8 >&9 8<&- 9>&-
