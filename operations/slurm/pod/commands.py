"""The entry point in a pod: the node itself, and the commands that a script finds on its PATH."""

from __future__ import annotations

import json
import os
import shutil
import sys
from pathlib import Path

from gpuyard.operations.slurm.pod.allocation import ARRAY_OPTION, FOLDER, Allocation, Settings, allocation, scratch
from gpuyard.operations.slurm.pod.batch import run_batch, say
from gpuyard.operations.slurm.pod.hostlist import compress, expand
from gpuyard.operations.slurm.pod.node import Node
from gpuyard.operations.slurm.pod.srun import srun

_SAVED = FOLDER / "allocation.json"


def _node(sent: Path, words: list[str]) -> int:
    settings = Settings(**json.loads((sent / ".slurm-job.json").read_bytes()))
    _enter_working_directory(sent)
    os.environ["PWD"] = str(Path.cwd())
    node = Node(allocation(settings, words[0].partition(f"--{ARRAY_OPTION}=")[2] if words else None))
    _SAVED.write_text(json.dumps(node.job))
    return node.work() if node.job.node else run_batch(node, (sent / ".slurm-script").read_bytes())


def _enter_working_directory(sent: Path) -> None:
    """A script expects to write where its files are, and files that came without a folder are mounted read-only."""
    own = [each for each in sent.iterdir() if not each.name.startswith(("..", ".slurm-"))]
    in_sent_folder = sent in (Path.cwd(), *Path.cwd().parents) and os.access(".", os.W_OK)
    if in_sent_folder or (not own and Path.cwd() != Path("/")):
        return
    os.chdir(scratch("work"))
    for each in own:
        (shutil.copytree if each.is_dir() else shutil.copy)(each, each.name)
    for each in Path().rglob("*"):
        each.chmod(0o755)


def _scontrol(words: list[str]) -> int:
    verb, what, hosts = [*words, "", "", ""][:3]
    if verb.lower() == "show" and len(what) > 4 and "hostnames".startswith(what.lower()):
        print(*expand(" ".join(words[2:]) or os.environ["SLURM_JOB_NODELIST"]), sep="\n")
    elif (verb, what) == ("show", "hostlist") and hosts:
        print(compress(expand(hosts)))
    elif verb == "show" and what.startswith("job"):
        # Scripts mostly print this for the record, and some under `set -e`.
        fields = {"JobId": "JOB_ID", "JobName": "JOB_NAME", "Partition": "JOB_PARTITION", "NumNodes": "JOB_NUM_NODES"}
        fields.update(NodeList="JOB_NODELIST", BatchHost="SUBMIT_HOST", WorkDir="SUBMIT_DIR")
        print(*(f"{name}={os.environ[f'SLURM_{each}']}" for name, each in fields.items()), sep="\n   ")
    else:
        raise ValueError("gpuyard's scontrol has only `show hostnames`, `show hostlist` and `show job`.")
    return 0


def _run(name: str, words: list[str]) -> int:
    if name == "node":
        return _node(Path(words[0]), words[1:])
    if name == "srun":
        settings, *rest = json.loads(_SAVED.read_bytes())
        return srun(Allocation(Settings(*settings), *rest), words)
    if name == "scontrol":
        return _scontrol(words)
    if name in ("module", "ml"):
        say(f"`{' '.join([name, *words])}` does nothing: the job's software comes from its image.")
        return 0
    raise ValueError("There is no Slurm here. Use gpuyard's own commands, from outside the job.")


def main() -> None:
    name, *words = sys.argv[1:]
    try:
        status = _run(name, words)
    except (ValueError, OSError) as error:
        print(f"{'gpuyard' if name == 'node' else name}: error: {error}", file=sys.stderr)
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # threads may still be reading
