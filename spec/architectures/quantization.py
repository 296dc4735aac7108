"""How many bits a checkpoint's `quantization_config` gives each matrix, its scales included."""

import fnmatch
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gpuyard.spec.architectures.config import Config, UnknownShape
from gpuyard.spec.architectures.shape import Matrix

_EXCLUDED = ("modules_to_not_convert", "ignored_layers", "ignore", "exclude_modules", "llm_int8_skip_modules")
_PREFIXES = ("model.", "language_model.model.", "model.language_model.", "backbone.")


@dataclass(frozen=True)
class Format:
    """How a matrix's weights are stored."""

    bits: int
    scale_bits: float = 0
    """The bits of scales and zero points for each weight."""
    block: tuple[int, int] = (1, 1)
    """How many outputs and inputs share a scale. A server cannot divide such a block among GPUs."""


UNQUANTIZED = Format(16)


class _Modules:
    """A list of modules as quantizers write them: by name, by a part of it, as a glob, or as `re:PATTERN`."""

    def __init__(self, entries: Iterable[Any]) -> None:
        self._names: set[str] = set()
        self._patterns: list[re.Pattern[str]] = []
        for entry in map(str, entries):
            if entry.startswith("re:") or "*" in entry:
                pattern = entry[3:] if entry.startswith("re:") else fnmatch.translate(f"*{entry}*")
                try:
                    self._patterns.append(re.compile(pattern))
                except (re.error, RecursionError, OverflowError):
                    raise UnknownShape(f"The quantization_config has a faulty pattern: {entry[:80]!r}.") from None
            else:
                self._names.add(entry.strip("."))

    def __contains__(self, matrix: Matrix) -> bool:
        for prefix in _PREFIXES:
            parts = (name := prefix + matrix.name).split(".")
            runs = (".".join(parts[start:end]) for end in range(1, len(parts) + 1) for start in range(end))
            if not self._names.isdisjoint(runs) or any(pattern.match(name) for pattern in self._patterns):
                return True
        return False


def quantization_of(values: Mapping[str, Any]) -> Config | None:
    """The quantization section of a config.json, or None if the checkpoint is not quantized."""
    sections = (Config(values), Config(values).section("text_config"))
    found = (each.section(key) for each in sections for key in ("quantization_config", "compression_config"))
    return next((each for each in found if each.values), None)


def formats(config: Config, matrices: Iterable[Matrix]) -> list[Format]:
    """The format of each matrix, according to the quantization section `config`."""
    dynamic = [str(key) for key in config.section("dynamic").values]
    excluded = _Modules(
        [*(each for key in _EXCLUDED for each in config.items(key)), *(f"re:{key[2:]}" for key in dynamic)]
    )
    unread = [key for key in ("extra_config", "modules_in_block_to_quantize", "expert_dtype") if config.get(key)]
    if unread := unread + ["dynamic" for key in dynamic if not key.startswith("-:")]:
        raise UnknownShape(f"The quantization_config mixes precisions under {unread[0]}, which gpuyard cannot read.")
    groups = _groups(config)
    return [
        UNQUANTIZED
        if matrix in excluded
        else next((each for targets, each in groups if targets is None or matrix in targets), UNQUANTIZED)
        for matrix in matrices
    ]


def _groups(config: Config) -> list[tuple[_Modules | None, Format]]:
    """Each quantization format with the modules that it applies to. None stands for all other modules."""
    stated, groups = config.section("config_groups"), []
    for group in map(stated.section, stated.values):
        if (weights := group.section("weights")).values:
            targets = group.items("targets")
            groups.append((None if not targets or "Linear" in targets else _Modules(targets), _compressed(weights)))
    if groups:
        return sorted(groups, key=lambda group: group[0] is None)
    return [(_Modules(["experts"]) if config.get("quant_method") == "mxfp4" else None, _by_method(config))]


def _block(config: Config, key: str) -> tuple[int, int]:
    sides = Config(dict(zip((key, f"{key}[1]"), config.items(key), strict=False)))
    return sides.number(key, default=1), sides.number(f"{key}[1]", default=1)


def _group_size(config: Config, default: int) -> int:
    """How many weights share a scale, or 0 if a whole row does."""
    return 0 if config.get("group_size") == -1 else config.number("group_size", "q_group_size", default=default)


def _compressed(weights: Config) -> Format:
    bits, group = weights.number("num_bits", most=32), _group_size(weights, 0)
    if weights.get("type") == "float" or not group:
        return Format(bits, 8 / group if group else 0, _block(weights, "block_structure"))
    return Format(bits, (16 + (0 if weights.values.get("symmetric", True) else bits)) / group, (1, group))


def _by_method(config: Config) -> Format:
    method = str(config.get("quant_method") or "").lower()
    if method == "modelopt":
        method = str(config.get("quant_algo") or method).lower()
    if method in ("fp8", "fbgemm_fp8"):
        return Format(8, block=_block(config, "weight_block_size"))
    if method in ("mxfp4", "nvfp4"):
        return Format(4, 8 / (32 if method == "mxfp4" else 16))
    if method in ("awq", "gptq", "auto-round"):
        bits, group = config.number("bits", "w_bit", most=32), _group_size(config, 128)
        return Format(bits, (16 + bits) / group if group else 0, (1, group if group and method == "awq" else 1))
    if config.get("load_in_4bit"):
        return Format(4, (8 if config.get("bnb_4bit_use_double_quant") else 32) / 64)
    if config.get("load_in_8bit"):
        return Format(8)
    raise UnknownShape(f"The model is quantized with {method[:80]!r}, and gpuyard does not know in how many bits.")
