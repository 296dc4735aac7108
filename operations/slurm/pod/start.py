"""A pod's command: unpacks the other modules, puts Slurm's commands on a folder of their own, and starts the node."""

import json
import os
import shlex
import signal
import sys
import tempfile
from pathlib import Path

COMMANDS = ("srun", "scontrol", "module", "ml", "sbatch", "salloc", "scancel", "squeue", "sinfo", "sacct")


def unpack(modules: "dict[str, str]") -> Path:
    # TMPDIR may name a volume that other pods share.
    folder = Path(tempfile.mkdtemp(prefix="slurm-", dir=os.environ.get("GPUYARD_SLURM_DIR", "/tmp")))
    for name, text in modules.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "__main__.py").write_text("from gpuyard.operations.slurm.pod.commands import main\nmain()\n")
    (folder / "bin").mkdir()
    # Isolated, since the script may activate another Python or set PYTHONPATH.
    python = shlex.join([sys.executable, "-I", "-S", str(folder)])
    for name in COMMANDS:
        (folder / "bin" / name).write_text(f'#!/bin/sh\nexec {python} {name} "$@"\n')
        (folder / "bin" / name).chmod(0o755)
    return folder


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    sent = Path(__file__).absolute().parent
    folder = unpack(json.loads((sent / ".slurm-runtime.py").read_bytes()))
    if not (child := os.fork()):
        os.execv(sys.executable, [sys.executable, "-I", "-S", str(folder), "node", str(sent), *sys.argv[1:]])
    # As a container's first process, this one inherits every orphan and must collect it.
    signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
    while (ended := os.wait())[0] != child:
        pass
    sys.exit(os.WEXITSTATUS(ended[1]) if os.WIFEXITED(ended[1]) else 128 + os.WTERMSIG(ended[1]))


if __name__ == "__main__":
    main()
