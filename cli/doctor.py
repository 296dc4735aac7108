"""`gpuyard doctor`: compares a running cluster with its stack file."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from gpuyard.cli.errors import operation_errors

app = typer.Typer(add_completion=False)


def _summary(failed: Counter[str], file: Path) -> str:
    """A sentence such as `2 nodes and 1 queue differ from Pulumi.prod.yaml.`, from the count of each noun."""
    if not failed:
        return f"Nothing differs from {file.name}. `gpuyard validate` tests the hardware."
    *others, last = (f"{count} {noun}{'s' * (count > 1)}" for noun, count in failed.items())
    things = f"{', '.join(others)} and {last}" if others else last
    return f"{things} {'differs' if failed.total() == 1 else 'differ'} from {file.name}."


@app.command()
@operation_errors()
def doctor(
    file: Annotated[Path, typer.Argument(help="A Pulumi stack file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Compare the cluster with its stack file, node by node, and name the first layer that fails. Starts no job."""
    from rich.console import Console

    from gpuyard.cli.stack import load_cluster
    from gpuyard.operations.cluster_access import connected
    from gpuyard.operations.doctor import examine
    from gpuyard.operations.sites.site import operations_for
    from gpuyard.validation.output import terminal

    cluster = load_cluster(file)
    with connected(operations_for(cluster).access()) as kube:
        found = examine(kube, cluster)
    failed = Counter(each.noun for each in found if each.status == "failed")
    if as_json:
        typer.echo(json.dumps({"diagnoses": [each._asdict() for each in found]}, indent=2))
    else:
        rows = [
            (each.pool or "platform", each.subject or "", each.status, each.layer or "", each.detail) for each in found
        ]
        Console().print(
            terminal.status_table(("Pool", "What", "Status", "Layer", "Detail"), rows), _summary(failed, file)
        )
    raise typer.Exit(1 if failed else 0)
