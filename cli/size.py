"""`gpuyard size`."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from gpuyard.spec.workloads.fits import Fit
    from gpuyard.spec.workloads.team_info import PoolInfo

app = typer.Typer(add_completion=False)


@app.command()
def size(
    model: Annotated[str, typer.Argument(help="A config.json, its folder, or a number of parameters such as 70B.")],
    file: Annotated[Path | None, typer.Argument(help="A stack file, whose pools to try.")] = None,
    train: Annotated[
        bool, typer.Option("--train", help="For training all weights with Adam, not for serving.")
    ] = False,
    precision: Annotated[str | None, typer.Option(help="fp32, bf16, fp16, fp8, int8, fp4 or int4.")] = None,
    cache_precision: Annotated[str | None, typer.Option(help="Of the KV cache.")] = None,
    context: Annotated[int | None, typer.Option(help="Tokens in one sequence. By default 4096.")] = None,
    batch: Annotated[int, typer.Option(help="Sequences at once: for training, on each GPU.")] = 1,
    sharding: Annotated[str, typer.Option(help="none (DDP), optimizer, gradients or full (FSDP).")] = "full",
    recompute: Annotated[bool, typer.Option(help="Activation checkpointing.")] = True,
    team: Annotated[str | None, typer.Option(help="Keep to what this team may have.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Estimate a model's GPU memory, and list the pools and slices that hold it, cheapest first."""
    from gpuyard.cli.workload_input import fail, parsed_workload
    from gpuyard.spec.architectures.config import UnknownShape
    from gpuyard.spec.workloads.fits import fits
    from gpuyard.spec.workloads.sizing import SizedModel, gigabytes

    if team and not file:
        raise typer.BadParameter("it needs a stack file.", param_hint="--team")
    given = {"precision": precision, "cachePrecision": cache_precision, "context": context, "batch": batch}
    keys = {key: value for key, value in given.items() if value is not None}
    keys |= {"sharding": sharding, "recompute": recompute, **_model(model)}
    asked = parsed_workload({"kind": "notebook", "pool": "any", "size": keys}).size
    assert asked
    sized = SizedModel(asked)
    try:
        whole = sized.training() if train else sized.serving()
    except UnknownShape as error:
        fail(f"{model}: {error} Give a number of parameters and --precision instead.")
    if not train and (most := sized.shape.max_context) and sized.context > most:
        typer.echo(f"The config allows {most:,} tokens, so an engine would refuse {sized.context:,}.", err=True)
    found = fits(sized, _pools(file, team), train=train) if file else []
    if as_json:
        estimate = {"parameters": sized.parameters, "bytes": whole.parts, "totalBytes": whole.total}
        typer.echo(json.dumps(estimate | {"fits": [_plain(fit) for fit in found]}, indent=2))
    else:
        doing, tokens = "Training" if train else "Serving", f"{batch} x {sized.context:,} tokens"
        typer.echo(f"{doing} {sized.parameters / 1e9:,.2f}B parameters, {tokens}, on one GPU:")
        for part, needed in (whole.parts | {"total": whole.total}).items():
            typer.echo(f"  {part:<12}{gigabytes(needed):>12}")
        if sized.shape.guessed:
            typer.echo("Layers and width are guessed from the count. Give the model's config.json for its own.")
        if found:
            _table(found)
        if pools := sorted({fit.pool.name for fit in found if fit.whole_experts}):
            typer.echo(
                f"On {', '.join(pools)}, vLLM needs --enable-expert-parallel. A server with this `size` gets it."
            )
    if file and not found:
        fail(f"No pool of {file} holds it{f' within what {team} may have' if team else ''}.")


def _model(model: str) -> dict[str, Any]:
    from gpuyard.cli.workload_input import fail, text_of
    from gpuyard.spec.workloads.model_size import nested_too_deeply

    # Unlike Path's methods, these two answer for a name that is too long for a file.
    if model[:1].isdigit() and "/" not in model and not model.endswith(".json") and not os.path.exists(model):  # noqa: PTH110
        return {"parameters": model}
    path = Path(model, "config.json") if os.path.isdir(model) else Path(model)  # noqa: PTH112
    try:
        config = json.loads(text_of(path))
    except ValueError as error:
        fail(f"{path} is not JSON: {error}.")
    except RecursionError:
        fail(f"{path} is nested more deeply than any model's config.")
    if nested_too_deeply(config):
        fail(f"{path} is nested more deeply than any model's config.")
    if not config or not isinstance(config, dict):
        fail(f"{path} is not a model's config, which is a JSON object with the key model_type.")
    return {"config": config}


def _pools(file: Path, team: str | None) -> list["PoolInfo"]:
    from gpuyard.cli.workload_input import cluster_in_file, team_in_file
    from gpuyard.spec.workloads.team_info import pool_info

    return list(team_in_file(file, team).pools.values() if team else map(pool_info, cluster_in_file(file).gpu_pools))


def _plain(fit: "Fit") -> dict[str, Any]:
    return {
        "pool": fit.pool.name,
        "resource": fit.device.resource,
        "profile": fit.device.profile,
        "gpus": fit.gpus,
        "nodes": fit.nodes,
        "expertParallel": fit.whole_experts,
        "neededBytes": fit.needed,
        "availableBytes": fit.device.gpu_bytes,
        "usdPerHour": fit.usd_per_hour and round(fit.usd_per_hour, 2),
    }


def _table(found: list["Fit"]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from gpuyard.spec.workloads.sizing import gigabytes

    table = Table("pool", "device", "gpus", "nodes", "needs", "of", "USD/h", box=box.SIMPLE_HEAD, pad_edge=False)
    for fit in found:
        share = f"1/{fit.device.shares}" if fit.device.shares > 1 else None
        table.add_row(
            fit.pool.name,
            " ".join(filter(None, (share, fit.device.profile or fit.pool.gpu))),
            str(fit.gpus),
            str(fit.nodes),
            gigabytes(fit.needed),
            gigabytes(fit.device.gpu_bytes),
            "" if fit.usd_per_hour is None else f"{fit.usd_per_hour:.2f}",
        )
    Console().print(table)
