"""The `perfstudy` command. Each subcommand imports what it needs when called, so that --help is quick."""

from typing import Annotated

import typer

from perfstudy import __version__, exits, process
from perfstudy.cli import (
    bisect,
    bundle,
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
    reproduce,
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
app.command()(bundle.bundle)
app.command()(reproduce.reproduce)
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
    from perfstudy.store import written

    written.note_logs()


def main() -> None:
    process.prepare()
    with exits.on_errors():
        app(prog_name="perfstudy")
