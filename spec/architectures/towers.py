"""Counts the parameters of image and sound encoders, with their projections into a decoder that is `text` wide.

Each function is named after an architecture, and takes the whole config. A key that is left out has the value that
`transformers` gives it.
"""

from gpuyard.spec.architectures.config import Config

_KEYS = ("num_hidden_layers", "hidden_size", "intermediate_size", "patch_size")


def _encoder(whole: Config, defaults: tuple[int, int, int, int], mlp_matrices: int = 2) -> tuple[Config, int, int]:
    """The vision config, its width, and the parameters of its layers and its patch embedding."""
    config = whole.section("vision_config").over(dict(zip(_KEYS, defaults, strict=True)))
    # Qwen says `depth`, and Kimi puts `vt_` before its keys.
    layers = config.number("depth", "vt_num_hidden_layers", "num_hidden_layers")
    hidden, width, patch = (config.number(f"vt_{key}", key) for key in _KEYS[1:])
    return config, hidden, layers * hidden * (4 * hidden + mlp_matrices * width) + 3 * patch**2 * hidden


def _positions(config: Config, hidden: int, image: int) -> int:
    return (config.number("image_size", default=image) // config.number("patch_size")) ** 2 * hidden


def gemma3(whole: Config, text: int) -> int:
    config, hidden, count = _encoder(whole, (12, 768, 3072, 16))
    if config.values.get("vision_use_head", True):
        count += hidden * (4 * hidden + 2 * config.number("intermediate_size"))
    return count + _positions(config, hidden, 224) + hidden * text


def gemma4(whole: Config, text: int) -> int:
    count = 0
    if whole.get("vision_config") is not None:
        config, hidden, count = _encoder(whole, (16, 768, 3072, 16), 3)
        count += hidden * (2 * config.number("position_embedding_size", default=10240) + text)
    if whole.get("audio_config") is not None:
        config = whole.section("audio_config")
        hidden, out = config.number("hidden_size", default=1024), config.number("output_proj_dims", default=1536)
        # Each layer has 24 x hidden^2 parameters: 8 in each of two MLPs, 5 in attention and 3 in a convolution.
        count += 24 * hidden**2 * config.number("num_hidden_layers", default=12) + out * (hidden + text)
    return count


def llama4(whole: Config, text: int) -> int:
    config, hidden, count = _encoder(whole, (34, 768, 5632, 14))
    inner, out = (config.number(f"projector_{side}_dim", default=4096) for side in ("input", "output"))
    count += inner * config.number("intermediate_size") + out**2
    return count + _positions(config, hidden, 448) + config.number("vision_output_dim", default=7680) * text


def llava(whole: Config, text: int) -> int:
    stated = whole.section("vision_config")
    gated = stated.get("model_type") == "pixtral"
    defaults = (12, 768, 3072, 32) if stated.values and not gated else (24, 1024, 4096, 14)
    config, hidden, count = _encoder(whole, defaults, 3 if gated else 2)
    return count + (0 if gated else _positions(config, hidden, 336)) + text * (hidden + text)


def mistral3(whole: Config, text: int) -> int:
    _, hidden, count = _encoder(whole, (24, 1024, 4096, 14), 3)
    return count + (whole.number("spatial_merge_size", default=2) * hidden) ** 2 + text * (hidden + text)


def kimi(whole: Config, text: int) -> int:
    _, hidden, count = _encoder(whole, (27, 1152, 4304, 14))
    return count + 4 * hidden * (4 * hidden + text)


def _merger(config: Config, hidden: int, out: int) -> int:
    merged = hidden * config.number("spatial_merge_size", default=2) ** 2
    return merged * (merged + out)


def qwen2(whole: Config, text: int) -> int:
    """The parameters of Qwen2-VL's encoder, whose `hidden_size` is the width of its output."""
    config = whole.section("vision_config")
    hidden, ratio = config.number("embed_dim", default=1280), config.number("mlp_ratio", default=4)
    layers = config.number("depth", default=32) * hidden**2 * (4 + 2 * ratio)
    return layers + _merger(config, hidden, config.number("hidden_size", default=3584))


def qwen2_5(whole: Config, text: int) -> int:
    config, hidden, count = _encoder(whole, (32, 3584, 3420, 14), 3)
    return count + _merger(config, hidden, config.number("out_hidden_size", default=3584))


def qwen3(whole: Config, text: int, *, deepstack: bool = True) -> int:
    config, hidden, count = _encoder(whole, (27, 1152, 4304, 16))
    taps = config.over({"deepstack_visual_indexes": [8, 16, 24]}).items("deepstack_visual_indexes") if deepstack else []
    count += hidden * config.number("num_position_embeddings", default=2304)
    return count + (1 + len(taps)) * _merger(config, hidden, config.number("out_hidden_size", default=3584))
