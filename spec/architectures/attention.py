"""Attention and recurrent layers. Each function adds one layer to a shape, with `at` before its matrices' names."""

from gpuyard.spec.architectures.config import Config
from gpuyard.spec.architectures.shape import Cache, Matrix, Shape

HEADS = ("num_attention_heads", "n_head")


def grouped_query(
    shape: Shape,
    config: Config,
    at: str,
    window: int | None,
    *,
    gated: bool = False,
    projections: str = "kv",
) -> None:
    """Adds multi-head or grouped-query attention.

    `projections` is `k` if the keys serve as values too, and empty if the layer reads another layer's cache.
    """
    hidden, heads = shape.hidden, config.number(*HEADS)
    head = config.number("head_dim", default=max(hidden // heads, 1))
    cache_heads = config.number("num_key_value_heads", default=heads)
    shape.divided["attention heads"] = heads
    shape.matrices += [
        Matrix(f"{at}.q_proj", hidden, heads * head * (2 if gated else 1), "outputs"),
        *(Matrix(f"{at}.{each}_proj", hidden, cache_heads * head) for each in projections),
        Matrix(f"{at}.o_proj", heads * head, hidden, "inputs"),
    ]
    if projections:
        shape.caches.append(Cache(cache_heads, 2 * head, window))


def latent(shape: Shape, config: Config, at: str, *, indexed: bool) -> None:
    """Adds DeepSeek's latent attention, which caches one compressed vector for all heads.

    With `indexed`, the layer also has an indexer, which picks the tokens to attend to.
    """
    hidden, heads = shape.hidden, config.number(*HEADS)
    rank, query_rank = config.number("kv_lora_rank"), config.stated("q_lora_rank", 0)
    rope, plain, value = map(config.number, ("qk_rope_head_dim", "qk_nope_head_dim", "v_head_dim"))
    shape.divided["attention heads"] = heads
    shape.matrices += [
        Matrix(f"{at}.q_a_proj", hidden, query_rank),
        Matrix(f"{at}.q_b_proj" if query_rank else f"{at}.q_proj", query_rank or hidden, heads * (plain + rope)),
        Matrix(f"{at}.kv_a_proj_with_mqa", hidden, rank + rope),
        Matrix(f"{at}.kv_b_proj", rank, heads * (plain + value)),
        Matrix(f"{at}.o_proj", heads * value, hidden, "inputs"),
    ]
    shape.caches.append(Cache(1, rank + rope))
    if indexed:
        index_heads, index_head = config.number("index_n_heads"), config.number("index_head_dim")
        shape.matrices.append(Matrix(f"{at}.indexer.wq_b", query_rank, index_heads * index_head))
        shape.other_parameters += hidden * (index_head + index_heads)
        shape.caches.append(Cache(1, index_head))


def gated_delta_net(shape: Shape, config: Config, at: str) -> None:
    """Adds Qwen's linear attention, which has a state of fixed size in place of a cache."""
    key_heads, value_heads = config.number("linear_num_key_heads"), config.number("linear_num_value_heads")
    key_head, values = config.number("linear_key_head_dim"), value_heads * config.number("linear_value_head_dim")
    channels, kernel = 2 * key_heads * key_head + values, config.number("linear_conv_kernel_dim")
    shape.divided |= {"key heads of linear attention": key_heads, "value heads of linear attention": value_heads}
    shape.matrices += [
        Matrix(f"{at}.in_proj_qkv", shape.hidden, channels),
        Matrix(f"{at}.in_proj_z", shape.hidden, values),
        Matrix(f"{at}.out_proj", values, shape.hidden, "inputs"),
    ]
    shape.other_parameters += 2 * value_heads * shape.hidden + channels * kernel
    shape.state_bytes += _state_bytes(values * key_head, channels, kernel)


def mamba2(shape: Shape, config: Config, at: str) -> None:
    """Adds a Mamba-2 layer, which has a state of fixed size in place of a cache."""
    heads, groups = config.number("mamba_num_heads"), config.number("mamba_n_groups", "n_groups")
    inner, state = heads * config.number("mamba_head_dim"), config.number("ssm_state_size")
    channels, kernel = inner + 2 * groups * state, config.number("mamba_d_conv", "conv_kernel")
    shape.divided |= {"Mamba heads": heads} | ({"Mamba groups": groups} if groups > 1 else {})
    shape.matrices += [
        Matrix(f"{at}.in_proj", shape.hidden, inner + channels + heads),
        Matrix(f"{at}.out_proj", inner, shape.hidden, "inputs"),
    ]
    shape.other_parameters += channels * (kernel + 1) + inner
    shape.state_bytes += _state_bytes(inner * state, channels, kernel)


def _state_bytes(recurrent: int, channels: int, kernel: int) -> int:
    """The bytes of a layer's recurrent state, in 32 bits, and of its convolution's last inputs, in 16."""
    return 4 * recurrent + 2 * channels * (kernel - 1)
