"""The batch script of a job. It decides by itself which of its steps start, since it outlives its driver."""

from shlex import quote

from perfstudy.batch.ledger import GIVEN_UP, Ledger
from perfstudy.batch.packing import JobRequest
from perfstudy.batch.schedulers import submitter

_FUNCTIONS = f"""\
# may_start RECORD BEFORE MARK: claim a step, unless it no longer fits or its case has only timed out.
may_start() {{
    record=$1 mark=$3
    local folder=${{1%/*}} claim=started
    if [[ $2 ]] && ((SECONDS >= $2)); then
        : >"$ledger.full"
        exit 0
    fi
    if [[ $mark && -e $mark.timeout && ! -e $mark.passed ]]; then claim={GIVEN_UP}; fi
    (set -o noclobber && echo $claim >"$ledger.claims/${{folder##*/}}.${{1##*/}}") 2>/dev/null &&
        [[ $claim == started ]]
}}

note_exit() {{
    [[ $mark ]] || return 0
    [[ -d ${{mark%/*}} ]] || mkdir -p "${{mark%/*}}"
    if (($1 == 0)); then
        : >"$mark.passed"
    elif grep -qsx ending=timeout "$record"; then
        : >"$mark.timeout"
    fi
}}
"""


def batch_script(request: JobRequest, ledger: Ledger, token: str) -> str:
    scheduler = submitter(request.scheduler.kind)
    options = [*scheduler.options(request, ledger.file(token, "log")), *request.own_options]
    lines = [
        "#!/usr/bin/env bash",
        *(f"{scheduler.DIRECTIVE} {option}" for option in options),
        "# shellcheck disable=SC2030,SC2031 # each step's variables are its own",
        "",
        f"ledger={quote(str(ledger.folder / token))}",
        f'echo "${scheduler.JOB_ID_VARIABLE}" >"$ledger.began"',
        f"export PERFSTUDY_JOB_LOG={token}.log",
        "trap 'exit 143' TERM",
        "",
        _FUNCTIONS,
    ]
    # The first step always starts, so that every job brings the campaign forward.
    deadlines = ["", *map(str, list(request.start_before())[1:])]
    for step, before in zip(request.steps, deadlines, strict=True):
        command = "; ".join([*scheduler.as_own_job(request, step.shape), step.command])
        lines.append(f"if may_start {' '.join(map(quote, [step.record, before, step.timeout_mark]))}; then")
        lines += [f"    ({command})", "    note_exit $?", "fi"]
    return "\n".join([*lines, "exit 0 # each step has recorded its own end", ""])
