"""The `pulumi` command on a sandbox's PATH.

It updates the sandbox's copy of the project, and runs the real one there.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from gpuyard.sandbox.layout import Layout
from gpuyard.sandbox.project import Project, project_file, pulumi_program


def main(layout: Layout, arguments: list[str]) -> None:
    """Replaces this process with the real `pulumi`, in the copy of the project that `arguments` refer to."""
    parser = argparse.ArgumentParser("pulumi", add_help=False, allow_abbrev=False)
    parser.add_argument("-C", "--cwd", type=Path, default=Path())
    parser.add_argument("-s", "--stack")
    known, rest = parser.parse_known_args(arguments)
    here = known.cwd.resolve()
    if not here.is_dir():
        parser.error(f"{known.cwd} is not a folder")
    project = Project(layout, next((path for path in (here, *here.parents) if project_file(path)), here))
    project.copy()
    os.chdir(project.folder)
    pulumi = str(pulumi_program(layout))
    if known.stack:
        # The sandbox has a backend of its own, so the user's stack must be created in it.
        if rest[:1] in (["preview"], ["up"]) and any(project.folder.glob(f"Pulumi.{known.stack}.y*ml")):
            subprocess.run([pulumi, "stack", "select", "--create", known.stack], stdout=sys.stderr, check=False)
        rest += ["--stack", known.stack]
    os.execv(pulumi, [pulumi, *rest])


if __name__ == "__main__":
    main(Layout.load(Path(sys.argv[1])), sys.argv[2:])
