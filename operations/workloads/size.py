"""What `gpuyard size` reads about a model, and the JSON that it answers with."""

import json
import os
from pathlib import Path
from typing import Any, TypedDict

from gpuyard.operations.errors import OperationError
from gpuyard.spec.workloads.fits import Fit
from gpuyard.spec.workloads.model_size import nested_too_deeply
from gpuyard.spec.workloads.sizing import Estimate, SizedModel


class FitReport(TypedDict):
    """One way to run the model on a pool. `gpus` is for each node, and the bytes are for each GPU."""

    pool: str
    resource: str
    profile: str | None
    gpus: int
    nodes: int
    expertParallel: bool
    neededBytes: int
    availableBytes: int
    usdPerHour: float | None


class SizeReport(TypedDict):
    """The memory that the model needs on one GPU, by part and in total, and the pools that hold it."""

    parameters: int
    bytes: dict[str, int]
    totalBytes: int
    fits: list[FitReport]


def model_keys(model: str) -> dict[str, Any]:
    """The keys of `size` for a model that is given as a number of parameters, a config.json, or its folder."""
    # Unlike Path's methods, os.path's do not raise for a name that is too long for a file.
    if model[:1].isdigit() and "/" not in model and not model.endswith(".json") and not os.path.exists(model):  # noqa: PTH110
        return {"parameters": model}
    path = Path(model, "config.json") if os.path.isdir(model) else Path(model)  # noqa: PTH112
    try:
        config = json.loads(_read_text(path))
    except ValueError as error:
        raise OperationError(f"{path} is not JSON: {error}.") from error
    except RecursionError:
        raise OperationError(f"{path} is nested more deeply than any model's config.") from None
    if nested_too_deeply(config):
        raise OperationError(f"{path} is nested more deeply than any model's config.")
    if not config or not isinstance(config, dict):
        raise OperationError(f"{path} is not a model's config, which is a JSON object with the key model_type.")
    return {"config": config}


def size_report(model: SizedModel, estimate: Estimate, fits: list[Fit]) -> SizeReport:
    """The answer as `gpuyard size --json` prints it."""
    return {
        "parameters": model.parameters,
        "bytes": estimate.parts,
        "totalBytes": estimate.total,
        "fits": [*map(_fit_report, fits)],
    }


def _fit_report(fit: Fit) -> FitReport:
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


def _read_text(path: Path) -> str:
    """A UTF-8 file's text, without a byte order mark. Raises `OperationError` if it cannot be read."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise OperationError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise OperationError(f"{path} is not UTF-8 text.") from error
