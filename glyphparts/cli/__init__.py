"""The command line: one module a command, each importing what is heavy only when it runs."""

import atexit
import gc
import logging
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import typer

from glyphparts.errors import GlyphpartsError, missing_library

# Command name -> "module:function" in this package, in the order that --help lists them.
COMMANDS: dict[str, str] = {
    "run": "run:run",
    "teach": "teach:teach",
    "show": "show:show",
    "classify": "classify:classify",
    "read": "read:read",
    "spot": "spot:spot",
    "serve": "serve:serve",
    "evaluate": "run:evaluate",
    "sweep": "run:sweep",
    "pretrain": "run:pretrain",
    "dashboard": "run:dashboard",
    "fonts": "fonts:fonts",
    "export": "export:export",
    "models": "workspace:models",
    "rollback": "workspace:rollback",
    "admit": "workspace:admit",
    "compare": "workspace:compare",
    "clean": "workspace:clean",
}

_USAGE_STATUS = 2


def make_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # plain help starts in half the time
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name, target in COMMANDS.items():
        module, function = target.split(":")
        command = getattr(import_module(f"{__name__}.{module}"), function)
        app.command(name, short_help=command.__doc__.partition("\n")[0])(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("glyphparts"))
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Recognise characters by their parts, taught from font files."""


def _exit_now(status: int) -> NoReturn:
    """Do not wait for threads that are deep in a kernel: nothing unfinished is ever published."""
    os._exit(status)


def _stop_on_hangup() -> None:
    """A terminal that closes ends the command as SIGTERM does, unless it runs under `nohup`."""
    terminals = [descriptor for descriptor in (1, 2) if os.isatty(descriptor)]

    def stop(number: int, frame: object) -> None:
        for descriptor in terminals:  # writing to it fails from now on
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        signal.raise_signal(signal.SIGTERM)

    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, stop)


def main() -> None:
    # Set before any library loads; `use_workers` can bound only those that are already loaded.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    # Imports make millions of objects and no garbage, yet the collector would search them often.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _stop_on_hangup()
    logging.raiseExceptions = False  # a log that cannot be written is no reason for a traceback
    warnings = logging.StreamHandler()
    warnings.setFormatter(logging.Formatter("glyphparts: %(message)s"))
    log = logging.getLogger("glyphparts")
    log.addHandler(warnings)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        make_app()(prog_name="glyphparts")
    except (GlyphpartsError, OSError) as error:
        log.error("error: %s", error)
        sys.exit(_USAGE_STATUS)
    except ModuleNotFoundError as error:  # as in the light installation
        if not error.name or error.name.startswith("glyphparts."):
            raise
        log.error("error: %s", missing_library(error))
        sys.exit(_USAGE_STATUS)
    except MemoryError:
        log.error("error: there is not enough memory; fewer --workers need less")
        sys.exit(_USAGE_STATUS)
    except SystemExit as end:
        if end.code == 128 + signal.SIGINT:
            sys.stdout.flush()
            _exit_now(end.code)
        raise
