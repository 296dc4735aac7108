"""The entry point, which starts typer only for the commands that use it."""

import atexit
import gc
import importlib
import io
import os
import sys

# Each is a module of this package with a `SUMMARY` and a `main`. `gpuyard.cli.quick` says why they do without typer.
QUICK_COMMANDS = ("status", "jobs", "why")


def main() -> None:
    """Runs the `gpuyard` command."""
    # A short command spends most of its time creating classes. Collecting garbage less often, and not at exit, saves
    # scanning them.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Otherwise pydantic searches every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file's name may hold bytes that are not UTF-8. They are printed as they came.
        sys.stdout.reconfigure(errors="surrogateescape")
    if sys.argv[1:] and sys.argv[1] in QUICK_COMMANDS:
        gc.disable()
        sys.exit(importlib.import_module(f"gpuyard.cli.{sys.argv[1]}").main(sys.argv[2:]))
    from gpuyard.cli.main import app

    sys.exit(app(prog_name="gpuyard"))
