"""Estimates the GPU memory for serving or training a decoder model.

Training's states are counted as in the ZeRO paper (Rajbhandari et al. 2020), and its activations as in Korthikanti et
al. 2022, without the attention matrix, which fused attention never stores.
"""

import math
from dataclasses import dataclass
from functools import cached_property

from gpuyard.spec.architectures.config import UnknownShape
from gpuyard.spec.architectures.families import shape_from_config
from gpuyard.spec.architectures.quantization import Format, formats, quantization_of
from gpuyard.spec.architectures.shape import Cache, Shape
from gpuyard.spec.quantity import GIB
from gpuyard.spec.workloads.model_size import BITS, ModelSize

RUNTIME_BYTES = GIB
"""Our allowance on each GPU for the CUDA context, workspaces and a server's activations."""
_PREFILL_TOKENS = 8192
"""How many prompt tokens vLLM reads in one step on an H100. A sliding-window layer caches them besides its window."""


@dataclass(frozen=True)
class Estimate:
    """The memory that a model needs on each GPU."""

    parts: dict[str, int]
    """The bytes on each GPU, by what they hold, such as `weights` or `KV cache`."""

    @property
    def total(self) -> int:
        return sum(self.parts.values())


@dataclass(frozen=True)
class SizedModel:
    """A `size` with its config parsed, for estimates on any number of GPUs. Its members may raise `UnknownShape`."""

    size: ModelSize

    @cached_property
    def shape(self) -> Shape:
        """The model's dimensions: from its config, or else guessed from its number of parameters."""
        return shape_from_config(self.size.config) if self.size.config else _typical(self.size.parameters or 0)

    @property
    def parameters(self) -> int:
        return self.size.parameters or self.shape.parameters

    @property
    def context(self) -> int:
        """The tokens in one sequence: the given number, or the default cut to what the model can take."""
        stated = "context" in self.size.model_fields_set
        return self.size.context if stated else min(self.size.context, self.shape.max_context or self.size.context)

    @cached_property
    def formats(self) -> list[Format]:
        """The storage format of each of the shape's matrices.

        A `precision` that agrees with the checkpoint's is ignored.
        """
        bits, matrices = BITS[self.size.precision or "bf16"], self.shape.matrices
        if quantization := quantization_of(self.size.config or {}):
            try:
                stored = formats(quantization, matrices)
                if not self.size.precision or min(each.bits for each in stored) == bits:
                    return stored
            except UnknownShape:
                if not self.size.precision:
                    raise
        return [Format(bits)] * len(matrices)

    @property
    def _plain_bits(self) -> int:
        """The bits of an unquantized number. Servers load a float32 checkpoint in 16 bits unless told otherwise."""
        return 32 if self.size.precision == "fp32" else 16

    @cached_property
    def weight_bytes(self) -> float:
        """The size of all the weights, with their quantization scales."""
        shape = self.shape
        if shape.guessed:
            return self.parameters * BITS[self.size.precision or "bf16"] / 8
        stored = zip(shape.matrices, self.formats, strict=True)
        bits = sum(matrix.parameters * (each.bits + each.scale_bits) for matrix, each in stored)
        return (bits + shape.other_parameters * self._plain_bits) / 8 * self.parameters / shape.parameters

    def serving(self, gpus: int = 1, stages: int = 1, *, windows: bool = True) -> Estimate:
        """The memory for serving, with tensors divided among `gpus` and layers among `stages`.

        `windows` says whether the engine frees the tokens that a sliding or chunked layer no longer looks at.
        """
        size, shape, context = self.size, self.shape, self.context
        bits = BITS[size.cache_precision] if size.cache_precision else self._plain_bits
        cache = prefill = 0.0
        for layer in shape.caches:
            token = math.ceil(layer.heads / gpus) * layer.per_head * bits / 8
            stored = min(context, layer.window) if windows and layer.window else context
            cache += token * stored * size.batch
            prefill += token * min((context - stored) * size.batch, _PREFILL_TOKENS)
        parts = {"weights": self.weight_bytes / gpus, "KV cache": cache}
        some = {"prefill": prefill, "state": shape.state_bytes * size.batch / gpus}
        parts |= {name: each for name, each in some.items() if each}
        return _estimate({name: each / stages for name, each in parts.items()})

    def training(self, gpus: int = 1) -> Estimate:
        """The memory for training all weights with Adam, data-parallel on `gpus`.

        Any precision but fp32 means mixed.
        """
        size, shape, width = self.size, self.shape, self._plain_bits // 8
        stage = ("none", "optimizer", "gradients", "full").index(size.sharding)
        tokens = self.context * size.batch
        layer = 17 * width * tokens * shape.hidden
        stored = shape.layers * width * tokens * shape.hidden + layer if size.recompute else shape.layers * layer
        return _estimate(
            {
                "weights": self.parameters * width / (gpus if stage >= 3 else 1),
                "gradients": self.parameters * width / (gpus if stage >= 2 else 1),
                # Two moments in fp32, and in mixed precision a copy of the weights.
                "optimizer": self.parameters * (16 - 2 * width) / (gpus if stage >= 1 else 1),
                "activations": stored + 4 * tokens * shape.vocabulary,
            }
        )


def _typical(parameters: int) -> Shape:
    """A shape with Llama's proportions: a layer for every 128 of the width, and 8 KV heads of 128."""
    layers = max(1, round((parameters / 12 / 128**2) ** (1 / 3)))
    return Shape(layers, 128 * layers, 128_000, guessed=True, caches=[Cache(min(layers, 8), 2 * 128)] * layers)


def _estimate(parts: dict[str, float]) -> Estimate:
    return Estimate({name: math.ceil(size) for name, size in parts.items()} | {"runtime": RUNTIME_BYTES})


def gigabytes(size: int) -> str:
    """Bytes as text in GB, such as `17.2 GB`."""
    return f"{size / 10**9:,.1f} GB"
