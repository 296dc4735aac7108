"""Installs conda packages: `download PREFIX CACHE CHANNEL SPEC...`. The reason for a failure goes to standard output.

It is a process of its own because rattler's threads cannot be interrupted, only killed.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, cache: Path, channel: str, specs: list[str]) -> None:
    """Resolves `specs` on `channel`, and installs the packages into `prefix`."""
    client = rattler.Client.default_client()
    records = await rattler.solve(
        [channel],
        specs,
        gateway=rattler.Gateway(cache / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    print(f"  {len(records)} packages, {sum(record.size or 0 for record in records) / 1e6:.0f} MB", file=sys.stderr)
    await rattler.install(records, prefix, cache_dir=cache / "packages", client=client, show_progress=True)


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], sys.argv[4:]))
    except Exception as error:  # rattler's errors share no narrower base
        print(error, flush=True)
        os._exit(1)
    # rattler's threads now and then crash the interpreter while it shuts down.
    os._exit(0)
