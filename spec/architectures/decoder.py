"""Builds a model's shape from its config: with `Decoder` for most architectures, or else with a function."""

from collections.abc import Callable
from dataclasses import dataclass

from gpuyard.spec.architectures import attention, feed_forward
from gpuyard.spec.architectures.config import Config, UnknownShape
from gpuyard.spec.architectures.shape import Matrix, Shape

MOST_LAYERS = 1000
_FULL, _SLIDING, _CHUNKED, _LINEAR = "full_attention", "sliding_attention", "chunked_attention", "linear_attention"


def _empty(config: Config, layers: int = 0) -> Shape:
    """A shape without layers' matrices, which counts only the embeddings, the output layer and the norms."""
    layers = layers or config.number("num_hidden_layers", "n_layer", most=MOST_LAYERS)
    hidden, vocabulary = config.number("hidden_size", "n_embd", "n_embed"), config.number("vocab_size")
    rows = vocabulary * (1 if config.get("tie_word_embeddings") else 2) + 2 * layers + 1
    return Shape(layers, hidden, vocabulary, other_parameters=rows * hidden)


def every(period: int, key: str = "sliding_window_pattern", others: str = _SLIDING) -> Callable[[Config, int], str]:
    """A `kinds` function in which one layer in `period`, or in the config's `key`, has full attention."""
    return lambda config, layer: others if (layer + 1) % config.number(key, default=period) else _FULL


def all_sliding(config: Config, layer: int) -> str:
    """A `kinds` function in which every layer has a sliding window."""
    return _SLIDING


def llama4_kinds(config: Config, layer: int) -> str:
    """The `kinds` function of Llama 4, whose layers with rotary embeddings have chunked attention."""
    if rotated := config.items("no_rope_layers")[layer : layer + 1]:
        return _CHUNKED if rotated[0] else _FULL
    return every(4, "no_rope_layer_interval", _CHUNKED)(config, layer)


def _window(config: Config, kind: str) -> int | None:
    key = {_SLIDING: "sliding_window", _CHUNKED: "attention_chunk_size"}.get(kind)
    return (config.number(key, default=0) or None) if key else None


@dataclass(frozen=True)
class Decoder:
    """A builder of shapes whose layers each have attention and an MLP. The defaults are Llama's."""

    experts: Callable[[Shape, Config, int], None] | None = None
    """Adds a layer's feed-forward part, in place of a plain MLP."""
    kinds: Callable[[Config, int], str] = lambda config, layer: _FULL
    """A function that gives a layer's kind of attention, for a config that has no `layer_types`."""
    latent: bool = False
    indexed: bool = False
    linear: bool = False
    """Whether the model has Qwen's linear attention, and so a gate on its full attention."""
    gated: bool = True
    width: str = "intermediate_size"
    """The config's key for the MLP's width. Any but the default key may be left out, for four times the hidden size."""
    learned_positions: bool = False

    def __call__(self, config: Config) -> Shape:
        shape = _empty(config)
        known = [_FULL, _SLIDING, _CHUNKED, *[_LINEAR] * self.linear]
        kinds = [] if self.latent else config.per_layer("layer_types", shape.layers, known)
        for layer in range(shape.layers):
            at, kind = f"layers.{layer}", kinds[layer] if kinds else self.kinds(config, layer)
            if self.latent:
                indexed = self.indexed and _has_indexer(config, layer, shape.layers)
                attention.latent(shape, config, f"{at}.self_attn", indexed=indexed)
            elif kind == _LINEAR:
                attention.gated_delta_net(shape, config, f"{at}.linear_attn")
            else:
                attention.grouped_query(shape, config, f"{at}.self_attn", _window(config, kind), gated=self.linear)
            if self.experts:
                self.experts(shape, config, layer)
            else:
                width = config.number(self.width, default=None if self.width == Decoder.width else 4 * shape.hidden)
                feed_forward.mlp(shape, f"{at}.mlp", width, gated=self.gated)
        if self.learned_positions:
            shape.other_parameters += config.number("n_positions", "max_position_embeddings") * shape.hidden
        return shape


def _has_indexer(config: Config, layer: int, layers: int) -> bool:
    if kinds := config.per_layer("indexer_types", layers, ("full", "shared")):
        return kinds[layer] == "full"
    if config.get("index_topk_pattern"):
        raise UnknownShape("The config has index_topk_pattern, and only indexer_types is known.")
    offset = config.over({"index_skip_topk_offset": 2}).number("index_skip_topk_offset", default=0)
    return max(layer - offset + 1, 0) % config.number("index_topk_freq", default=1) == 0


def multi_query(config: Config) -> Shape:
    """The shape of Falcon and StarCoder, whose configs give the number of KV heads through switches."""
    falcon, grouped = config.get("model_type") == "falcon", config.get("new_decoder_architecture")
    heads = config.get("num_kv_heads") if grouped else 1 if config.values.get("multi_query", True) else None
    decoder = Decoder(gated=False, width="ffn_hidden_size" if falcon else "n_inner", learned_positions=not falcon)
    return decoder(Config({**config.values, "num_key_value_heads": heads}))


def opt(config: Config) -> Shape:
    """The shape of OPT, whose embeddings may be narrower than its layers."""
    config.number("ffn_dim")
    shape = Decoder(gated=False, width="ffn_dim", learned_positions=True)(config)
    if (narrow := config.number("word_embed_proj_dim", default=shape.hidden)) != shape.hidden:
        rows = shape.vocabulary * (1 if config.get("tie_word_embeddings") else 2)
        shape.other_parameters += 2 * narrow * shape.hidden - rows * (shape.hidden - narrow)
    return shape


def gemma4(config: Config) -> Shape:
    """The shape of Gemma 4.

    Its full-attention layers have wider heads, its last layers may share a cache, and each may have its own embeddings.
    """
    shape = _empty(config)
    kinds = config.per_layer("layer_types", shape.layers, (_FULL, _SLIDING))
    kinds = [*(kinds or [every(6)(config, layer) for layer in range(shape.layers)])[:-1], _FULL]
    keys_are_values = config.get("attention_k_eq_v")
    full = {"head_dim": config.number("global_head_dim", default=512)}
    if keys_are_values and config.get("num_global_key_value_heads"):
        full["num_key_value_heads"] = config.number("num_global_key_value_heads")
    stated = Config({str(key).lstrip("0"): each for key, each in config.section("per_layer_config").values.items()})
    for layer, kind in enumerate(kinds):
        at, shares = f"layers.{layer}", layer >= shape.layers - config.number("num_kv_shared_layers", default=0)
        own = stated.section(str(layer).lstrip("0")) if stated.values else Config(full if kind == _FULL else {})
        projections = "" if shares else "k" if keys_are_values and kind == _FULL else "kv"
        window = _window(config, kind)
        attention.grouped_query(shape, own.over(config.values), f"{at}.self_attn", window, projections=projections)
        doubled = shares and config.get("use_double_wide_mlp")
        feed_forward.mlp(shape, f"{at}.mlp", config.number("intermediate_size") * (2 if doubled else 1))
        if config.get("enable_moe_block"):
            feed_forward.routed(shape, config, at, config.number("moe_intermediate_size"))
    if width := config.stated("hidden_size_per_layer_input", 0):
        rows = config.number("vocab_size_per_layer_input") + 3 * shape.hidden
        shape.other_parameters += shape.layers * width * rows
    return shape


_NEMOTRON_LETTERS = {"M": "mamba", "*": "attention", "-": "mlp", "E": "moe"}


def nemotron_h(config: Config) -> Shape:
    """The shape of Nemotron-H, in which each layer is only one of Mamba, attention, an MLP or experts."""
    key = next((key for key in ("layers_block_type", "layer_types") if config.get(key)), "hybrid_override_pattern")
    if isinstance(pattern := config.get(key), str):
        config = Config({**config.values, key: [_NEMOTRON_LETTERS.get(each, each) for each in pattern]})
    if not 0 < len(config.items(key)) <= MOST_LAYERS:
        raise UnknownShape(f"The config's {key} does not list from 1 to {MOST_LAYERS:,} layers.")
    shape = _empty(config, len(config.items(key)))
    for layer, kind in enumerate(config.per_layer(key, shape.layers, (*_NEMOTRON_LETTERS.values(), _FULL, _LINEAR))):
        at = f"layers.{layer}.mixer"
        if kind in ("mamba", _LINEAR):
            attention.mamba2(shape, config, at)
        elif kind in ("attention", _FULL):
            attention.grouped_query(shape, config, at, None)
        elif kind == "mlp":
            feed_forward.mlp(shape, at, config.number("intermediate_size"), gated=False)
        else:
            narrow = config.number("moe_latent_size", default=0)
            feed_forward.routed(shape, config, at, config.number("moe_intermediate_size"), gated=False, inputs=narrow)
            shared = config.number("moe_shared_expert_intermediate_size")
            feed_forward.mlp(shape, f"{at}.shared_experts", shared, gated=False)
            shape.matrices += [Matrix(f"{at}.fc{each}_latent_proj", shape.hidden, narrow) for each in (1, 2)]
    return shape
