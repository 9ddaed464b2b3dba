"""`cotube review`: build the review page and open it, or serve it."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from cotube.cli.console import console, progress_bars
from cotube.errors import UsageError
from cotube.runtime.wording import for_shell

EXAMPLE = "cotube review out --live"


def command(
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A run's folder.")],
    live: Annotated[
        bool, typer.Option("--live", help="Serve the page, so that edits are saved and applied at once.")
    ] = False,
    truth: Annotated[
        Path | None, typer.Option(metavar="PATH", help="True boxes to draw too. The misses then come first.")
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not start a browser.")] = False,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="With --live: the port. [default: any that is free]")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="With --live: as in `cotube run`.")
    ] = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --live: as in `cotube run`.")
    ] = None,
    weights: Annotated[
        Path | None, typer.Option(metavar="DIR", help="With --live: as in `cotube run`.")
    ] = None,
) -> None:
    """Check a run's boxes in the browser, and correct the wrong ones."""
    from cotube.review import build_review

    options = {"port": port, "workers": workers, "device": device, "weights": weights}
    given = {name: value for name, value in options.items() if value is not None}
    if live:
        return _serve(out, truth, given, open_browser=not no_open)
    if given:
        raise UsageError(f"--{next(iter(given))} is for the live page. Add --live, or leave it out.")
    with progress_bars() as progress:
        page = build_review(out, truth, progress)
    show(page, open_browser=not no_open)


def show(page: Path, *, open_browser: bool) -> None:
    """Say where a review page is, and open it."""
    import webbrowser

    console.print(f"Review page: {page}")
    console.print(f"To share it, zip the whole of {page.parent}.")
    if open_browser and not webbrowser.open(page.resolve().as_uri()):
        console.print("No browser was found here. Copy the folder to a computer that has one.")


def _serve(out: Path, truth: Path | None, options: dict[str, Any], *, open_browser: bool) -> None:
    import socket
    import time
    import webbrowser
    from tempfile import TemporaryDirectory
    from urllib.parse import urlsplit

    from cotube.live import live_review

    with ExitStack() as stack:
        with progress_bars() as progress:
            address = stack.enter_context(live_review(out, truth, progress=progress, **options))
        port = urlsplit(address).port
        console.print(f"Live review: {address}")
        console.print(
            f"From another computer, first run: ssh -L {port}:127.0.0.1:{port} {socket.gethostname()}"
        )
        console.print(f"Edits are saved to {out / 'hints.csv'} at once. Press Ctrl-C to stop.")
        with suppress(KeyboardInterrupt):
            if open_browser:
                # Other users can read a browser's command line, so the token goes through a private file.
                folder = stack.enter_context(TemporaryDirectory(prefix=".cotube-live-", dir=out))
                door = Path(folder).resolve() / "open.html"
                door.write_text(f'<meta http-equiv="refresh" content="0; url={address}">', encoding="ascii")
                webbrowser.open(door.as_uri())
            while True:
                time.sleep(60)
    console.print(
        f"Stopped. If it was still learning, finish with: {for_shell('cotube', 'update', str(out))}"
    )
