"""The `sessionlens` command. Each command imports what it needs when it runs, to start fast."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from sessionlens.cli import analyze, evaluate, operate, privacy, remote, train
from sessionlens_common.errors import Unavailable, UserError

EXTRAS = {
    "server": {"aiokafka", "argon2", "fastapi", "faststream", "httpx", "psycopg", "starlette"}
    | {"huggingface_hub", "tritonclient", "uvicorn", "uvloop"},
    "asr": {"av", "ctranslate2", "faster_whisper", "sounddevice", "websockets"},
    "monitor": {"streamlit"},
    "train": {"d3rlpy", "gensim", "matplotlib", "onnx", "scipy", "sklearn", "torch"}
    | {"transformers", "umap"},
}

app = typer.Typer(
    help="Review psychotherapy sessions turn by turn.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    analyze.analyze,
    operate.demo,
    operate.serve,
    operate.migrate,
    operate.create_admin,
    operate.doctor,
    operate.export_triton,
    operate.fetch_models,
    operate.backup,
    operate.restore,
    remote.replay,
    remote.listen,
    remote.resend,
    privacy.consent,
    privacy.hold,
    privacy.erase,
    privacy.export_client,
    privacy.export_corpus,
    privacy.audit,
    evaluate.evaluate,
):
    app.command()(command)
app.add_typer(train.app, name="train")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("sessionlens"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Our matrices are small: a pool of BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # by default, collecting during imports takes a sixth of the start
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a redirect on Windows is not UTF-8
    try:
        app()
    except (UserError, Unavailable) as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        for extra, modules in EXTRAS.items():
            if (error.name or "").partition(".")[0] in modules:
                sys.exit(
                    f'error: this needs the {extra} extra: in a clone, pip install ".[{extra}]"'
                )
        raise
