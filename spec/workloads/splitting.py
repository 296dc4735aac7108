"""Whether an engine can divide a model's tensors among a number of GPUs, by vLLM's and TGI's own checks."""

import math
from collections.abc import Iterator

from gpuyard.spec.workloads.sizing import SizedModel

_VOCABULARY_PADDING = 64


def why_indivisible(model: SizedModel, gpus: int, engine: str = "vllm") -> str | None:
    """A sentence on why the engine cannot split the model among `gpus`, or None if it can.

    Experts that cannot be split are no obstacle to vLLM, which then gives each GPU whole ones.
    """
    return next(_obstacles(model, gpus, engine), None) if gpus > 1 and not model.shape.guessed else None


def needs_whole_experts(model: SizedModel, gpus: int) -> bool:
    """Whether the model's experts cannot be split among `gpus`, so that the engine needs expert parallelism."""
    return gpus > 1 and any(_uneven(model, gpus, experts=True))


def _obstacles(model: SizedModel, gpus: int, engine: str) -> Iterator[str]:
    shape, vllm = model.shape, engine == "vllm"
    for what, count in shape.divided.items():
        if count % gpus:
            yield f"The model's {count} {what} do not divide among {gpus} GPUs."
    for heads in sorted({cache.heads for cache in shape.caches}):
        # vLLM copies a head to several GPUs.
        if heads % gpus and heads > 1 and (gpus % heads or not vllm):
            yield f"The model's {heads} KV heads do not divide among {gpus} GPUs."
    yield from _uneven(model, gpus, experts=False)
    if not vllm:
        yield from _uneven(model, gpus, experts=True)
    elif (rows := math.ceil(shape.vocabulary / _VOCABULARY_PADDING) * _VOCABULARY_PADDING) % gpus:
        yield f"The {rows:,} rows of the model's embeddings do not divide among {gpus} GPUs."


def _uneven(model: SizedModel, gpus: int, *, experts: bool) -> Iterator[str]:
    for matrix, stored in zip(model.shape.matrices, model.formats, strict=True):
        if matrix.split and bool(matrix.experts) == experts:
            inward = matrix.split == "inputs"
            length, block = matrix.inputs if inward else matrix.outputs, stored.block[inward]
            if length % (gpus * block):
                blocks = f" in whole quantization blocks of {block}" if block > 1 else ""
                yield f"The {length:,} {matrix.split} of {matrix.name} do not divide among {gpus} GPUs{blocks}."
