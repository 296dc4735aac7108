"""Names what a script asks of Slurm and does not get here: in its directives, and in its commands."""

import re
import shlex
from collections.abc import Iterator

from gpuyard.operations.slurm.directives import Directives
from gpuyard.operations.slurm.pod.options import SRUN_REFUSED, BadOption, srun_options

_MOUNTS = "The team's volumes are at /volumes/NAME, and the code of --file is in /code."
_ERRORS = {
    "begin deadline": "A job joins its queue at once. To run it regularly, give --schedule.",
    "hold": "Submit the job when it is to run, or give --after.",
    "test-only": "Without --submit, the job is only checked and printed.",
    "wrap": "Put the command in the script, or after `--` without --sbatch.",
    "input": "Redirect the input in the script.",
    "export-file": "Give --env, or read the file in the script.",
    "container container-id container-save": "The job runs in the image of --image.",
    "bb bbf": "To copy data to the nodes first, give --stage.",
    "ntasks-per-socket gpus-per-socket tres-per-task": "Count by node or by task, as with --gpus-per-task.",
    "uid gid": "The image or the team's security level sets the user.",
}
_WARNINGS = {
    "account wckey mcs-label": "The job is charged to the team.",
    "qos priority nice": "Give --priority.",
    "mail-type mail-user": "No mail is sent. `gpuyard jobs` shows how a job ended.",
    "constraint prefer batch cluster-constraint": "All the nodes of a pool are alike. Choose with --pool.",
    "nodelist nodefile exclude reservation": "The queue chooses the nodes in the pool.",
    "clusters": "Choose the cluster with --context.",
    "no-requeue no-kill": "A job that is preempted, or loses a node, runs its script again.",
    "wait": "Give --follow.",
    "licenses": "Nothing counts licenses.",
    "time-min": "The limit is that of --time.",
    "open-mode": "Files are appended to.",
    "container-mounts container-mount-home": _MOUNTS,
    "distribution": "Give it to srun, which has block and cyclic.",
}
_PLACEMENT = "It tunes Slurm, or where Slurm places and binds tasks."
# These ask for what happens anyway.
_GRANTED = (
    "requeue wait-all-nodes kill-on-invalid-dep quiet verbose parsable comment ignore-pbs no-container-mount-home"
)
_COMMAND = re.compile(
    r"(?:^|[;&|(`]|\b(?:then|do|time|exec)\s)\s*(srun|sbatch|salloc|scancel|mpirun|mpiexec|module|ml)\s"
)


def report_unread(script: Directives) -> None:
    """An error for each directive without which the job would do something else, and a warning for the others."""
    errors, warnings = (
        {name: fix for key, fix in table.items() for name in key.split()} for table in (_ERRORS, _WARNINGS)
    )
    for name in script.unread():
        if name in errors:
            script.report(name, "error", "This cannot be honoured. Remove it.", errors[name])
        elif name not in _GRANTED.split() and (name, script.text(name)) != ("open-mode", "append"):
            script.report(name, "warning", "This is ignored.", warnings.get(name, _PLACEMENT))


def report_commands(script: Directives, text: str, nodes: int) -> None:
    """Reports each kind of trouble once. What a variable hides is found only when the script runs."""
    seen = set()
    if nodes > 1 and not any(re.search(r"srun|mpirun|mpiexec", line) for _, line in _logical_lines(text)):
        message = "The script runs on the first node, and has no srun that would start anything on the others."
        script.report("nodes", "warning", message, "Put srun before the command, unless a script that it calls has it.")
    for number, line in _logical_lines(text):
        for command in _COMMAND.finditer(line):
            for certain, path, message, fix in _troubles(command[1], line[command.end() :], nodes):
                if (path, message) not in seen:
                    seen.add((path, message))
                    script.at(number, "error" if certain and not command.start() else "warning", path, message, fix)


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    number = 1
    for line in re.split(r"(?<!\\)\n", text):
        if not line.lstrip().startswith("#"):
            yield number, line.replace("\\\n", " ").strip()
        number += line.count("\n") + 1


def _troubles(program: str, rest: str, nodes: int) -> Iterator[tuple[bool, str, str, str]]:
    """For each: whether the command will certainly fail, what it is about, the message and the fix."""
    if program in ("module", "ml"):
        yield False, "module", "This does nothing.", "The job's software comes from its image."
    elif program in ("sbatch", "salloc", "scancel"):
        yield False, program, "This will fail: a job cannot submit or cancel jobs.", "Chain jobs with --after."
    elif program != "srun" and nodes > 1:
        yield False, program, "MPI is not set up between the nodes.", "Run an MPI program with --launcher mpi instead."
    elif program == "srun":
        yield from _srun_troubles(rest)


def _srun_troubles(rest: str) -> Iterator[tuple[bool, str, str, str]]:
    try:
        options, _ = srun_options(shlex.split(rest, comments=True))
    except BadOption as error:
        if "$" not in str(error):
            yield True, "srun", str(error), ""
        return
    except ValueError:  # a quoted string goes on in the next line
        return
    for name in sorted(SRUN_REFUSED & options.keys()):
        yield True, f"srun --{name}", "This cannot be honoured.", "Remove it."
    if options.get("mpi", "none") != "none":
        fix = "PyTorch and NCCL do not need it. Run an MPI program with --launcher mpi instead."
        yield False, "srun --mpi", "This is ignored, so each task of an MPI program would run alone.", fix
    if "container-image" in options:
        yield False, "srun --container-image", "This is ignored.", "Tasks run in the image of --image."
    if "container-mounts" in options:
        yield False, "srun --container-mounts", "This is ignored.", _MOUNTS
