"""Feed-forward layers. Each function adds one layer's MLP, or its mixture of experts, to a shape."""

from gpuyard.spec.architectures.config import Config
from gpuyard.spec.architectures.shape import Matrix, Shape

EXPERTS = ("num_experts", "num_local_experts", "n_routed_experts")


def mlp(shape: Shape, at: str, width: int, *, gated: bool = True, experts: int = 0, inputs: int = 0) -> None:
    """Adds an MLP that is `width` wide, or one for each of `experts`."""
    inputs = inputs or shape.hidden
    for name in ("gate_proj", "up_proj") if gated else ("up_proj",):
        shape.matrices.append(Matrix(f"{at}.{name}", inputs, width, "outputs", experts))
    shape.matrices.append(Matrix(f"{at}.down_proj", width, inputs, "inputs", experts))


def routed(shape: Shape, config: Config, at: str, width: int, *, gated: bool = True, inputs: int = 0) -> None:
    """Adds routed experts and their router. The matrices are named after the first expert, and stand for all."""
    experts = config.number(*EXPERTS)
    mlp(shape, f"{at}.experts.0", width, gated=gated, experts=experts, inputs=inputs)
    shape.other_parameters += shape.hidden * experts


def mixtral(shape: Shape, config: Config, layer: int, at: str = "block_sparse_moe") -> None:
    """Adds Mixtral's feed-forward layer, which has only routed experts."""
    routed(shape, config, f"layers.{layer}.{at}", config.number("intermediate_size"))


def qwen(shape: Shape, config: Config, layer: int, *, shared: bool = False) -> None:
    """Adds Qwen's feed-forward layer: an MLP, or routed experts with a shared one if `shared`."""
    at = f"layers.{layer}.mlp"
    if layer in config.items("mlp_only_layers") or (layer + 1) % config.number("decoder_sparse_step", default=1):
        mlp(shape, at, config.number("intermediate_size"))
        return
    routed(shape, config, at, config.number("moe_intermediate_size"))
    if shared:
        mlp(shape, f"{at}.shared_expert", config.stated("shared_expert_intermediate_size", 0))


def deepseek(shape: Shape, config: Config, layer: int) -> None:
    """Adds DeepSeek's feed-forward layer: an MLP in the dense layers, and routed and shared experts in the rest."""
    at, kinds = f"layers.{layer}.mlp", config.per_layer("mlp_layer_types", shape.layers, ("dense", "sparse"))
    if kinds[layer] == "dense" if kinds else layer < config.stated("first_k_dense_replace", 0):
        mlp(shape, at, config.number("intermediate_size"))
        return
    width = config.number("moe_intermediate_size")
    routed(shape, config, at, width)
    mlp(shape, f"{at}.shared_experts", width * config.stated("n_shared_experts", 0))


def llama4(shape: Shape, config: Config, layer: int) -> None:
    """Adds Llama 4's feed-forward layer: an MLP, or routed experts with a shared one."""
    at, step = f"layers.{layer}.feed_forward", config.number("interleave_moe_layer_step", default=1)
    if (layer + 1) % step if config.get("moe_layers") is None else layer not in config.items("moe_layers"):
        mlp(shape, at, config.number("intermediate_size_mlp"))
        return
    routed(shape, config, at, config.number("intermediate_size"))
    mlp(shape, f"{at}.shared_expert", config.number("intermediate_size"))
