"""The per-user cache of the real programs that the sandbox runs, pinned in `gpuyard.sandbox.versions`."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import filelock
import platformdirs

from gpuyard.sandbox.errors import SandboxError
from gpuyard.sandbox.processes import Processes, python_module
from gpuyard.sandbox.versions import PROGRAMS


def cache_folder() -> Path:
    """The root of the cache: GPUYARD_CACHE, or else the user's usual cache folder."""
    return Path(os.environ.get("GPUYARD_CACHE") or platformdirs.user_cache_path("gpuyard")).expanduser().absolute()


def cached(name: str, pins: object, fill: Callable[[Path], None]) -> Path:
    """A folder in the cache, which `fill` fills once for each value of `pins`. An interrupted fill starts over."""
    folder = cache_folder() / "programs" / f"{name}-{hashlib.sha256(repr(pins).encode()).hexdigest()[:8]}"
    complete = folder / ".complete"
    if complete.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(f"{folder}.lock")
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            print(f"Waiting for another gpuyard, which is installing {name}.", file=sys.stderr)
            lock.acquire()
        try:
            if not complete.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                complete.touch()
        finally:
            lock.release()
    except OSError as error:
        raise SandboxError(f"Could not install {name}: {error}\nGPUYARD_CACHE chooses another folder.") from error
    return folder


def environment(name: str) -> Path:
    """The folder of one of the pinned conda environments, which is installed on first use."""
    specs = PROGRAMS[name]

    def download(prefix: Path) -> None:
        channel = os.environ.get("GPUYARD_CONDA_CHANNEL") or "conda-forge"
        print(f"Downloading {', '.join(specs)} into {prefix}. This happens once.", file=sys.stderr)
        command = python_module("gpuyard.sandbox.download", prefix, cache_folder() / "conda", channel, *specs)
        with Processes() as processes, processes.running(command, stdout=subprocess.PIPE) as process:
            reason = process.communicate()[0].decode(errors="replace").strip()
        if process.returncode:
            raise SandboxError(
                f"Could not download {', '.join(specs)}: {reason or 'the download was killed'}\n"
                "Check the network and run the command again; finished packages are kept. "
                "GPUYARD_CONDA_CHANNEL names a mirror of conda-forge."
            )

    return cached(name, specs, download)


def program(environment_name: str, name: str) -> Path:
    """An executable of a pinned environment, such as `program("tools", "kubectl")`."""
    return environment(environment_name) / "bin" / name


def terraform_provider_aws() -> Path:
    """The executable of the pinned terraform-provider-aws."""
    return next(path for path in environment("aws").glob("**/plugins/**/terraform-provider-aws*") if path.is_file())
