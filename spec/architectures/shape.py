"""The dimensions of a model that decide its memory: its matrices, and what it caches for each sequence."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal


@dataclass(frozen=True)
class Matrix:
    """A linear layer's weights, which quantization may shrink."""

    name: str
    """The matrix's name in a checkpoint, from `layers.` on."""
    inputs: int
    outputs: int
    split: Literal["inputs", "outputs"] | None = None
    """The side that tensor parallelism divides, where that side's length limits the number of GPUs."""
    experts: int = 0
    """How many routed experts each have such a matrix. 0 outside experts."""

    @property
    def parameters(self) -> int:
        return self.inputs * self.outputs * max(self.experts, 1)


@dataclass(frozen=True)
class Cache:
    """One attention layer's KV cache."""

    heads: int
    """The number of KV heads. The cache divides among that many GPUs, and any more hold copies."""
    per_head: int
    """How many numbers each head stores for one token."""
    window: int | None = None
    """The sliding window of attention, in tokens. None if the layer attends to the whole context."""


@dataclass
class Shape:
    """A model's dimensions. It is filled layer by layer, and only read after that."""

    layers: int
    hidden: int
    vocabulary: int
    max_context: int | None = None
    guessed: bool = False
    """Whether the shape was guessed from a number of parameters, without a config."""
    matrices: list[Matrix] = field(default_factory=list)
    other_parameters: int = 0
    """The parameters that are never quantized: embeddings, the output layer, norms, routers, and other encoders."""
    caches: list[Cache] = field(default_factory=list)
    state_bytes: int = 0
    """The bytes that the recurrent layers hold for one sequence, whatever its length."""
    divided: dict[str, int] = field(default_factory=dict)
    """The counts, such as attention heads, that a server's number of GPUs must divide, by what they count."""

    @cached_property
    def parameters(self) -> int:
        return self.other_parameters + sum(matrix.parameters for matrix in self.matrices)
