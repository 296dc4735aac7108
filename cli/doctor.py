"""`gpuyard doctor`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from gpuyard.cli.errors import operation_errors

app = typer.Typer(add_completion=False)


@app.command()
@operation_errors()
def doctor(
    file: Annotated[Path, typer.Argument(help="A Pulumi stack file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Compare the cluster with its stack file, node by node, and name the first layer that fails. Starts no job."""
    from rich.console import Console

    from gpuyard.cli.stack import load_cluster
    from gpuyard.operations.cluster_access import cluster_access, connected
    from gpuyard.operations.doctor import examine
    from gpuyard.validation.output import terminal

    cluster = load_cluster(file)
    with connected(cluster_access(cluster)) as kube:
        found = examine(kube, cluster)
    failed = sum(each.status == "failed" for each in found)
    if as_json:
        typer.echo(json.dumps({"diagnoses": [each._asdict() for each in found]}, indent=2))
    else:
        rows = [
            (each.pool or "platform", each.subject or "", each.status, each.layer or "", each.detail) for each in found
        ]
        ending = "All is as declared. `gpuyard validate` tests the hardware."
        if failed:
            verb = "differs" if failed == 1 else "differ"
            ending = f"{failed} of these {len(found)} nodes, queues and claims {verb} from {file.name}."
        Console().print(terminal.status_table(("Pool", "What", "Status", "Layer", "Detail"), rows), ending)
    raise typer.Exit(1 if failed else 0)
