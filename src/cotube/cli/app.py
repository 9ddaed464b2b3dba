"""The `cotube` program: its commands, and how errors become exit statuses."""

import sys

import typer

from cotube.cli import clean, demo, evaluate, export, render, review, run, update
from cotube.cli.console import console
from cotube.errors import CotubeError, UsageError
from cotube.runtime.memory import naming_memory

app = typer.Typer(
    help="Find the object that your videos have in common, and box it in every frame.",
    epilog="Example: cotube run clips -o out",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, module in {
    "run": run,
    "update": update,
    "demo": demo,
    "review": review,
    "render": render,
    "export": export,
    "eval": evaluate,
    "clean": clean,
}.items():
    app.command(name, epilog=f"Example: {module.EXAMPLE}")(module.command)


def main() -> None:
    """Run the command line."""
    try:
        with naming_memory():
            app(prog_name="cotube")
    except (CotubeError, OSError) as error:
        console.print(f"Error: {error}", style="red")
        sys.exit(2 if isinstance(error, UsageError) else 1)
