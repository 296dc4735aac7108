"""`gpuyard init`."""

import json
import os
import re
from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(add_completion=False)

_TEMPLATES = Path(__file__).with_name("templates")


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the project.")]) -> None:
    """Write a new Pulumi project that imports gpuyard, with a dev stack and GitHub workflows."""
    files = _project_files(Path(os.path.realpath(folder)).name)
    if taken := [str(folder / name) for name in files if (folder / name).exists()]:
        typer.echo(f"Nothing was written, because these exist: {', '.join(taken)}.", err=True)
        raise typer.Exit(1)
    try:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        typer.echo(f"Cannot write {error.filename}: {error.strerror}.", err=True)
        raise typer.Exit(1) from None
    stack = folder / "Pulumi.dev.yaml"
    typer.echo(f"Wrote {len(files)} files. Edit {stack}, then:\n  gpuyard check {stack}\n  gpuyard rehearse {stack}")


def _project_files(folder_name: str) -> dict[str, str]:
    import jinja2

    from gpuyard.spec.loading.json_schema import stack_file_schema
    from gpuyard.spec.sites.eks.versions import DEFAULT_VERSION

    name = re.sub(r"[^a-z0-9]+", "-", folder_name.lower()).strip("-")[:26].rstrip("-") or "cluster"
    # Quoted, so that a folder called 2024 or `no` still gives a string.
    facts = {"project": json.dumps(name), "cluster": json.dumps(f"{name}-dev"), "requirement": _requirement()}
    facts["eks_version"] = DEFAULT_VERSION
    files = {
        path.stem: jinja2.Template(path.read_text(encoding="utf-8"), keep_trailing_newline=True).render(facts)
        for path in sorted(_TEMPLATES.glob("project/*.j2"))
    }
    # Packaging leaves out files whose names start with a dot.
    files[".gitignore"] = files.pop("gitignore")
    files["gpuyard.schema.json"] = json.dumps(stack_file_schema(), indent=2) + "\n"
    for path in sorted(_TEMPLATES.glob("github/**/*.*")):
        files[f".{path.relative_to(_TEMPLATES)}"] = path.read_text(encoding="utf-8")
    return files


def _requirement() -> str:
    """Where this gpuyard was installed from. It is on no index, where its name may be a stranger's."""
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
