"""The `perfstudy` command. Each subcommand imports what it needs when called, so that --help is quick."""

import atexit
import gc
import io
import os
import pwd
import sys
import tempfile
from typing import Annotated

import typer

from perfstudy import __version__
from perfstudy.campaign import exits
from perfstudy.cli import (
    bisect,
    cancel,
    check,
    clean,
    compare,
    gate,
    history,
    init,
    listing,
    plan,
    read,
    report,
    run,
    schema,
    status,
    transfer,
)

app = typer.Typer(
    help="Configure, build, run, profile and report a performance study, here or through Slurm or PBS.",
    epilog="Start with: perfstudy run quickstart",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
app.command()(run.run)
app.command()(plan.plan)
app.command()(check.check)
app.command()(status.status)
app.command()(cancel.cancel)
app.command()(report.report)
app.command()(compare.compare)
app.command()(gate.gate)
app.command()(bisect.bisect)
app.command()(history.history)
app.command()(transfer.export)
app.command("import")(transfer.import_)
app.command()(read.read)
app.command()(init.init)
app.command("list")(listing.list_)
app.command()(clean.clean)
app.command()(schema.schema)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"perfstudy {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _name_of_user() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


def main() -> None:
    # Plans and imports make many objects that live to the end. Searching them for garbage is slow.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Login nodes cap a user's threads, and numpy would start one for each core. Steps set their own count.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Containers often run under a user id without a name, for which Python's look-ups raise.
    os.environ.setdefault("LOGNAME", os.environ.get("USER") or _name_of_user())
    if os.path.expanduser("~") == "~":  # noqa: PTH111
        os.environ["HOME"] = tempfile.gettempdir()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack some of our letters
    with exits.on_errors():
        app(prog_name="perfstudy")
