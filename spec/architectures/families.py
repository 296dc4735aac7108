"""The architectures whose size gpuyard knows, by `model_type`. A test compares each with `transformers`."""

import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from gpuyard.spec.architectures import decoder, feed_forward, towers
from gpuyard.spec.architectures.config import Config, UnknownShape
from gpuyard.spec.architectures.decoder import Decoder, all_sliding, every
from gpuyard.spec.architectures.shape import Shape


@dataclass(frozen=True)
class Family:
    """A decoder architecture: the function that builds its shape, and its config's defaults."""

    build: Callable[[Config], Shape]
    defaults: Mapping[str, Any]
    """The values that `transformers` gives keys that are left out, where they differ from Llama's."""


def _family(build: Callable[[Config], Shape], *, tied: bool = False, **defaults: int) -> Family:
    return Family(build, {"tie_word_embeddings": tied, **defaults})


@dataclass(frozen=True)
class Multimodal:
    """An architecture with a decoder, described in `text_config`, behind encoders of images or sound."""

    text: str
    """The decoder's `model_type`, for a config that names none."""
    towers: Callable[[Config, int], int]
    tied: bool = False
    tied_inside: bool = False
    """Whether `tie_word_embeddings` also counts in `text_config`, where older configs have it."""
    text_defaults: Mapping[str, int] = field(default_factory=dict)


_LLAMA, _MISTRAL, _UNGATED = Decoder(), Decoder(kinds=all_sliding), Decoder(gated=False)
_MIXTRAL = Decoder(feed_forward.mixtral)
_PLAIN_EXPERTS = partial(feed_forward.mixtral, at="mlp")
_SHARED_EXPERT = partial(feed_forward.qwen, shared=True)
_DEEPSEEK = Decoder(feed_forward.deepseek, latent=True)
_INDEXED = Decoder(feed_forward.deepseek, latent=True, indexed=True)
_LINEAR = every(4, "full_attention_interval", "linear_attention")
_GEMMA = {"head_dim": 256, "num_key_value_heads": 4, "sliding_window": 4096}

FAMILIES = {
    "bloom": _family(Decoder(gated=False, width="n_inner"), tied=True),
    "cohere": _family(_LLAMA, tied=True),
    "cohere2": _family(Decoder(kinds=every(4)), tied=True, sliding_window=4096),
    "deepseek_v2": _family(_DEEPSEEK),
    "deepseek_v3": _family(_DEEPSEEK),
    "deepseek_v32": _family(_INDEXED),
    "exaone4": _family(Decoder(kinds=every(4)), num_key_value_heads=32, sliding_window=4096),
    "falcon": _family(decoder.multi_query, tied=True),
    "gemma": _family(_LLAMA, tied=True, head_dim=256, num_key_value_heads=16),
    "gemma2": _family(Decoder(kinds=every(2)), tied=True, **_GEMMA),
    # Google's configs leave out every key that has its default.
    "gemma3_text": _family(Decoder(kinds=every(6)), tied=True, vocab_size=262208, num_attention_heads=8, **_GEMMA),
    "gemma4_text": _family(decoder.gemma4, tied=True, **_GEMMA | {"sliding_window": 512}),
    "glm4": _family(_LLAMA, head_dim=128, num_key_value_heads=2),
    "glm4_moe": _family(Decoder(feed_forward.deepseek), num_key_value_heads=8),
    "glm4_moe_lite": _family(_DEEPSEEK, first_k_dense_replace=1),
    "glm_moe_dsa": _family(_INDEXED),
    "gpt2": _family(Decoder(gated=False, width="n_inner", learned_positions=True), tied=True),
    "gpt_bigcode": _family(decoder.multi_query, tied=True),
    "gpt_neox": _family(_UNGATED),
    "gpt_oss": _family(Decoder(_PLAIN_EXPERTS, every(2)), head_dim=64, num_key_value_heads=8, sliding_window=128),
    "gptj": _family(Decoder(gated=False, width="n_inner")),
    "granite": _family(_LLAMA),
    "granitemoe": _family(_MIXTRAL),
    "kimi_k2": _family(_DEEPSEEK),
    "llama": _family(_LLAMA),
    "llama4_text": _family(
        Decoder(feed_forward.llama4, decoder.llama4_kinds),
        head_dim=128,
        num_key_value_heads=8,
        attention_chunk_size=8192,
    ),
    "minimax_m2": _family(_MIXTRAL, head_dim=128, num_key_value_heads=8),
    "ministral": _family(_MISTRAL, num_key_value_heads=8, sliding_window=4096),
    "ministral3": _family(_MISTRAL, head_dim=128, num_key_value_heads=8),
    "mistral": _family(_MISTRAL, num_key_value_heads=8, sliding_window=4096),
    "mixtral": _family(_MIXTRAL, num_key_value_heads=8),
    "nemotron_h": _family(decoder.nemotron_h, head_dim=128, num_key_value_heads=8),
    "olmo2": _family(_LLAMA),
    "olmo3": _family(Decoder(kinds=every(4)), sliding_window=4096),
    "olmoe": _family(Decoder(_PLAIN_EXPERTS)),
    "opt": _family(decoder.opt, tied=True),
    "phi": _family(_UNGATED),
    "phi3": _family(_MISTRAL),
    "phimoe": _family(_MIXTRAL, num_key_value_heads=8),
    "qwen2": _family(_LLAMA, num_key_value_heads=32),
    "qwen2_moe": _family(Decoder(_SHARED_EXPERT), num_key_value_heads=16),
    "qwen3": _family(_LLAMA, head_dim=128, num_key_value_heads=32),
    "qwen3_5_moe_text": _family(Decoder(_SHARED_EXPERT, _LINEAR, linear=True), head_dim=256, num_key_value_heads=2),
    "qwen3_5_text": _family(Decoder(kinds=_LINEAR, linear=True), head_dim=256, num_key_value_heads=4),
    "qwen3_moe": _family(Decoder(feed_forward.qwen), num_key_value_heads=4),
    "qwen3_next": _family(Decoder(_SHARED_EXPERT, _LINEAR, linear=True), head_dim=256, num_key_value_heads=2),
    "seed_oss": _family(_LLAMA, head_dim=128, num_key_value_heads=8),
    "smollm3": _family(_LLAMA, tied=True, num_key_value_heads=4),
    "starcoder2": _family(Decoder(kinds=all_sliding, gated=False), tied=True, num_key_value_heads=2),
}

_LLAMA_7B = {"hidden_size": 4096, "intermediate_size": 11008, "num_hidden_layers": 32, "num_attention_heads": 32}
MULTIMODAL = {
    "gemma3": Multimodal("gemma3_text", towers.gemma3, tied=True),
    "gemma4": Multimodal("gemma4_text", towers.gemma4, tied=True),
    "kimi_k25": Multimodal("deepseek_v3", towers.kimi, tied=True),
    "llama4": Multimodal("llama4_text", towers.llama4),
    "llava": Multimodal("llama", towers.llava, tied_inside=True),
    "mistral3": Multimodal("mistral", towers.mistral3, tied=True),
    "qwen2_5_vl": Multimodal("qwen2", towers.qwen2_5, tied_inside=True, text_defaults={"num_key_value_heads": 8}),
    "qwen2_vl": Multimodal("qwen2", towers.qwen2, tied_inside=True, text_defaults={"num_key_value_heads": 8}),
    "qwen3_5": Multimodal("qwen3_5_text", partial(towers.qwen3, deepstack=False)),
    "qwen3_5_moe": Multimodal("qwen3_5_moe_text", partial(towers.qwen3, deepstack=False)),
    "qwen3_vl": Multimodal("qwen3", towers.qwen3),
    "qwen3_vl_moe": Multimodal("qwen3_moe", towers.qwen3, text_defaults={"num_key_value_heads": 16}),
}

_DIMENSIONS = {*_LLAMA_7B, "vocab_size", "num_key_value_heads", "head_dim", "tie_word_embeddings"}
"""A config with only these keys describes a Llama, such as one that is yet to be trained."""


def shape_from_config(values: Mapping[str, Any]) -> Shape:
    """The shape of the model that a config.json describes. Raises `UnknownShape` if it cannot be relied on."""
    whole = Config(values)
    name = whole.get("model_type") or ("llama" if values.keys() <= _DIMENSIONS else None)
    if whole.get("is_encoder_decoder"):
        raise UnknownShape(f"The architecture {reprlib.repr(name)} is an encoder-decoder, and only decoders are known.")
    if not isinstance(name, str) or not (outer := MULTIMODAL.get(name)):
        return _decoder(name, whole)
    # Qwen's older configs have the decoder's keys at the top.
    text = whole.section("text_config") if whole.get("text_config") else whole
    inner = text.get("model_type")
    inner = outer.text if inner in (None, name, f"{name}_text") else inner
    tied = values.get("tie_word_embeddings", outer.tied) or (outer.tied_inside and text.get("tie_word_embeddings"))
    # LLaVA's configs leave out every key that has Llama's default.
    defaults = {**outer.text_defaults, **(_LLAMA_7B if inner == "llama" else {})}
    shape = _decoder(inner, Config({**defaults, **text.values, "tie_word_embeddings": tied}))
    shape.other_parameters += outer.towers(whole, shape.hidden)
    return shape


def _decoder(name: object, config: Config) -> Shape:
    if not name:
        raise UnknownShape("The config has no model_type, so its architecture is not known.")
    if not isinstance(name, str) or name not in FAMILIES:
        raise UnknownShape(f"The architecture {repr(name)[:80]} is not one whose size gpuyard knows.")
    shape = FAMILIES[name].build(config.over(FAMILIES[name].defaults))
    rope = {**config.section("rope_parameters").values, **config.section("rope_scaling").values}
    # Other kinds of scaling let an engine go past the stated length.
    if not rope or rope.get("rope_type", rope.get("type")) in ("default", "llama3"):
        keys = ("model_max_length", "max_position_embeddings", "n_positions")
        shape.max_context = max(config.number(key, default=0, most=10**40) for key in keys) or None
    return shape
