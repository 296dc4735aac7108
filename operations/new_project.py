"""Writes a new Pulumi project from the templates beside this module."""

import json
import os
import re
from importlib import metadata
from pathlib import Path

import jinja2

from gpuyard.operations.errors import OperationError
from gpuyard.spec.loading.json_schema import stack_file_schema
from gpuyard.spec.sites.eks.versions import DEFAULT_VERSION

_TEMPLATES = Path(__file__).with_name("templates")


def write_project(folder: Path) -> list[str]:
    """Writes the project into `folder`, and returns the files' names. If any of them exists, it writes none."""
    files = _project_files(Path(os.path.realpath(folder)).name)
    if taken := [str(folder / name) for name in files if (folder / name).exists()]:
        raise OperationError(f"Nothing was written, because these exist: {', '.join(taken)}.")
    try:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise OperationError(f"Cannot write {error.filename}: {error.strerror}.") from error
    return list(files)


def _project_files(folder_name: str) -> dict[str, str]:
    name = re.sub(r"[^a-z0-9]+", "-", folder_name.lower()).strip("-")[:26].rstrip("-") or "cluster"
    # Quoted, so that a folder called 2024 or `no` still gives a string.
    values = {"project": json.dumps(name), "cluster": json.dumps(f"{name}-dev"), "requirement": _requirement()}
    values["eks_version"] = DEFAULT_VERSION
    files = {
        path.stem: jinja2.Template(path.read_text(encoding="utf-8"), keep_trailing_newline=True).render(values)
        for path in sorted(_TEMPLATES.glob("project/*.j2"))
    }
    # Packaging leaves out files whose names start with a dot.
    files[".gitignore"] = files.pop("gitignore")
    files["gpuyard.schema.json"] = json.dumps(stack_file_schema(), indent=2) + "\n"
    for path in sorted(_TEMPLATES.glob("github/**/*.*")):
        files[f".{path.relative_to(_TEMPLATES)}"] = path.read_text(encoding="utf-8")
    return files


def _requirement() -> str:
    """The text of requirements.txt, which names where this gpuyard was installed from.

    gpuyard is on no package index, so installing it by name could fetch a stranger's package.
    """
    origin = json.loads(metadata.distribution("gpuyard").read_text("direct_url.json") or "{}")
    if not origin:
        return "# Say where gpuyard comes from, as `gpuyard @ git+URL@COMMIT`. Never install it by name alone."
    if vcs := origin.get("vcs_info"):
        # The pip that comes with Python 3.11 refuses a git URL without a host.
        url = origin["url"].replace("file:///", "file://localhost/", 1)
        return f"gpuyard @ {vcs['vcs']}+{url}@{vcs['commit_id']}"
    return (
        f"# Before CI uses this, point it at your copy's git URL: gpuyard @ git+URL@COMMIT\ngpuyard @ {origin['url']}"
    )
