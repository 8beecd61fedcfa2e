"""The command line: a thin layer over the Python API, and the only part that prints or exits.

Commands import what they need when they run, so that --help loads no numeric library.
"""

import gc
import os
import signal
import sys
from typing import Annotated

import typer

import gitvec
from gitvec.cli import classify, cluster, contexts, dataset, embed, evaluate, index, serve, similar, train
from gitvec.cli.commits import audit, explain, find, missing, scan
from gitvec.errors import GitvecError
from gitvec.report.text import plain

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    audit.audit, scan.scan, explain.explain, find.find, index.index, similar.similar, similar.compare, cluster.cluster,
    classify.classify, serve.serve, contexts.contexts, train.train, evaluate.evaluate,
):  # fmt: skip
    app.command()(command)
app.command(cls=missing.ManyTargets)(missing.missing)
app.add_typer(embed.app, name="embed")
app.add_typer(dataset.app, name="dataset")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gitvec {gitvec.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Turn git commits and repositories into vectors: find silent vulnerability fixes, and similar repositories."""


def main() -> None:
    # An exception, unlike the default action of SIGTERM, stops the workers and removes temporary files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    gc.set_threshold(400_000)  # Collections during the imports would slow every start by a fifth.
    # The workers use every core. OpenBLAS's own threads would only spin, at each start and each fork.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A pipe or a file gets UTF-8 whatever the locale, as a file named with -o does.
    encoding = None if sys.stdout.isatty() else "utf-8"
    sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(app(prog_name="gitvec", standalone_mode=False))
    except typer.TyperException as error:
        _fail_with_usage(error.format_message())
    except (GitvecError, OSError, MemoryError) as error:
        _fail(_describe(error))
    except Exception as error:
        if os.environ.get("GITVEC_DEBUG"):
            raise
        _fail(f"unexpected {error!r}; please report it with the output of GITVEC_DEBUG=1")
    finally:
        gc.freeze()  # The last collection, at exit, would only waste time.


def _describe(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    return str(error) or "out of memory; try fewer --jobs"


def _fail_with_usage(message: str) -> None:
    """Typer would print the message itself, and with it any password in the argument that it quotes."""
    if message.startswith("Usage:"):  # A command without arguments shows its help.
        print(message, file=sys.stderr)
        sys.exit(2)
    _fail(f"{' '.join(message.split())} (--help shows the usage)")


def _fail(message: str) -> None:
    from gitvec.git.process import redact

    print(f"gitvec: error: {plain(redact(message))}", file=sys.stderr)
    sys.exit(2)
