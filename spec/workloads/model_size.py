"""A workload's `size` key, from which its GPU memory is estimated."""

import re
import reprlib
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from gpuyard.spec.base import AnyCase, Model, refuse

BITS = {"fp32": 32, "bf16": 16, "fp16": 16, "fp8": 8, "int8": 8, "fp4": 4, "int4": 4}

Precision = Annotated[Literal["fp32", "bf16", "fp16", "fp8", "int8", "fp4", "int4"], AnyCase]


_COUNT = re.compile(r"(\d+|\d{1,3}(?:[,_]\d{3})+)(\.\d+)?(e\+?\d\d?)? ?([MBT]?)", re.I | re.A)
_DEEPEST = 16


def _count(value: Any) -> int:
    text = str(value).strip() if isinstance(value, str | float) or (isinstance(value, int) and value < 10**99) else ""
    match = _COUNT.fullmatch(text) if len(text) < 40 else None
    # 1,500B may be 1.5B or 1500B.
    if re.fullmatch(r"\d{1,3},\d{1,3} ?[BT]|\d{1,3},\d{1,2} ?M", text, re.I):
        fix = f"Write {text.replace(',', '.')} for a fraction, and thousands without a comma."
        refuse("parameters", f"The comma in {text!r} may be a decimal point or a separator of thousands.", fix)
    number = re.sub("[,_]", "", "".join(filter(None, match.groups()[:3]))) if match else "0"
    count = int(Decimal(number) * 1000 ** " KMBT".index(match[4].upper() or " ")) if match else 0
    if not 10**4 <= count <= 10**15:
        shown = reprlib.repr(text) if text else "This"
        refuse("parameters", f"{shown} is not a model's number of parameters.", "Write it like 125M or 70B.")
    return count


def nested_too_deeply(value: Any) -> bool:
    """Whether a config is nested more deeply than any real model's."""
    level = [value]
    for _ in range(_DEEPEST):
        inner = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [item for items in inner for item in items]
    return bool(level)


class ModelSize(Model):
    """A model's size, and how it is served or trained."""

    parameters: Annotated[int, BeforeValidator(_count, json_schema_input_type=str | int)] | None = Field(
        None, description="The number of parameters, such as `70B`. It overrides the count from `config`."
    )
    config: dict[str, Any] | None = Field(None, description="The contents of the model's config.json.")
    precision: Precision | None = Field(None, description="The weights' precision. By default the config's, or bf16.")
    cache_precision: Precision | None = Field(
        None, description="The precision of a server's KV cache. By default 16 bits."
    )
    context: PositiveInt = Field(4096, le=10**8, description="Tokens in one sequence. If given, a server enforces it.")
    batch: PositiveInt = Field(
        1, le=10**6, description="Sequences at once; in training, on each GPU. If given, a server enforces it."
    )
    sharding: Annotated[Literal["none", "optimizer", "gradients", "full"], AnyCase] = Field(
        "full", description="What training divides among its GPUs: `none` is DDP, and `full` is FSDP or ZeRO stage 3."
    )
    recompute: bool = Field(True, description="Whether training uses activation checkpointing.")

    @model_validator(mode="after")
    def _known(self) -> Self:
        if not self.parameters and not self.config:
            refuse("missing-key", "A size needs `parameters` or `config`.", "Add one, as in {parameters: 70B}.")
        if nested_too_deeply(self.config):
            refuse("value", "The config is nested more deeply than any model's.", "Give the model's config.json.")
        return self
