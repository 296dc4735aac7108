"""The estimates of GPU memory, against published figures."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from gpuyard.spec.architectures.config import UnknownShape
from gpuyard.spec.workloads.model_size import ModelSize
from gpuyard.spec.workloads.sizing import SizedModel
from support.model_configs import CONFIGS

GB, GIB = 10**9, 2**30


def sized(config, **keys):
    return SizedModel(ModelSize(config=config, **keys))


def size(model, **keys):
    return sized(CONFIGS[model], **keys)


@pytest.mark.parametrize(
    ("model", "published", "within"),
    [
        ("Llama 3.1 70B", 70_553_706_496, 0),
        ("Mixtral 8x7B", 46_702_792_704, 0),
        ("DeepSeek-V3", 671e9, 0.001),
        ("GPT-2", 124e6, 0.005),
        ("OPT 13B", 13e9, 0.015),
    ],
)
def test_parameters_follow_from_the_config(model, published, within):
    assert size(model).parameters == pytest.approx(published, rel=within)


@pytest.mark.parametrize(
    ("model", "fp16", "fp8", "int4"), [("8B", 16, 8, 4), ("70B", 140, 70, 35), ("405B", 810, 405, 203)]
)
def test_weights_are_those_of_hugging_faces_llama_31_post(model, fp16, fp8, int4):
    for precision, published in {"fp16": fp16, "fp8": fp8, "int4": int4}.items():
        weights = (
            SizedModel(ModelSize(parameters=size(f"Llama 3.1 {model}").parameters, precision=precision))
            .serving()
            .parts["weights"]
        )
        assert weights == pytest.approx(published * GB, rel=0.01)


@pytest.mark.parametrize(
    ("model", "tokens", "published"),
    [
        # Hugging Face's Llama 3.1 post.
        ("Llama 3.1 8B", 128_000, 15.62 * GIB),
        ("Llama 3.1 70B", 16_000, 4.88 * GIB),
        # The PagedAttention paper, section 3.
        ("OPT 13B", 1, 800 * 1024),
        # Insights into DeepSeek-V3 (arXiv 2505.09343), table 1.
        ("DeepSeek-V3", 1, 70_272),
        ("Qwen 2.5 72B", 1, 327_680),
        ("Llama 3.1 405B", 1, 516_096),
    ],
)
def test_the_cache_is_the_published_one(model, tokens, published):
    assert size(model, context=tokens).serving().parts["KV cache"] == pytest.approx(published, rel=0.001)


@pytest.mark.parametrize(
    ("sharding", "published"), [("none", 120), ("optimizer", 31.4), ("gradients", 16.6), ("full", 1.9)]
)
def test_trainings_states_are_those_of_the_zero_papers_first_figure(sharding, published):
    parts = SizedModel(ModelSize(parameters="7.5B", sharding=sharding)).training(gpus=64).parts
    assert round((parts["weights"] + parts["gradients"] + parts["optimizer"]) / GB, 1) == published


def test_activations_are_34_bytes_for_each_token_unit_and_layer_or_2_with_recomputation():
    logits, units = 4 * 2048 * 128256, 2048 * 4096
    keys = {"context": 1024, "batch": 2}
    assert size("Llama 3.1 8B", recompute=False, **keys).training().parts["activations"] == 32 * 34 * units + logits
    assert size("Llama 3.1 8B", **keys).training().parts["activations"] == (32 * 2 + 34) * units + logits


def test_the_cache_divides_only_among_as_many_gpus_as_it_has_heads():
    def cache(model, *layout):
        return size(model, context=1).serving(*layout).parts["KV cache"]

    assert [cache("Qwen 2.5 72B", gpus) for gpus in (4, 8, 16)] == [81_920, 40_960, 40_960]
    assert (cache("DeepSeek-V3", 8), cache("DeepSeek-V3", 8, 2)) == (70_272, 35_136)


def test_quantized_weights_keep_a_16_bit_cache_unless_told():
    quantized = CONFIGS["Llama 3.1 8B"] | {"quantization_config": {"quant_method": "awq", "bits": 4}}
    assert sized(quantized, context=1).serving().parts["KV cache"] == 131_072
    assert sized(quantized, context=1, cache_precision="fp8").serving().parts["KV cache"] == 65_536


# Llama 3.1 8B's parameters: in its MLPs, in attention, and elsewhere.
MLP, ATTENTION, PLAIN = 32 * 3 * 4096 * 14336, 32 * 2 * 4096 * (4096 + 1024), (2 * 128256 + 65) * 4096


def groups(**by_target):
    stated = {target: {"targets": [target], "weights": weights} for target, weights in by_target.items()}
    return {"quant_method": "compressed-tensors", "config_groups": stated}


INT4, FP8 = {"num_bits": 4, "type": "int", "group_size": 32}, {"num_bits": 8, "type": "float"}


@pytest.mark.parametrize(
    ("quantization", "mlp_bits", "attention_bits"),
    [
        ({"quant_method": "fp8"}, 8, 8),
        ({"quant_method": "awq", "bits": 4, "group_size": 128}, 4 + 20 / 128, 4 + 20 / 128),
        ({"quant_method": "gptq", "bits": 8, "group_size": -1, "dynamic": {"-:.*attn.*": {}}}, 8, 16),
        ({"quant_method": "bitsandbytes", "load_in_4bit": True, "llm_int8_skip_modules": ["mlp"]}, 16, 4.5),
        ({"quant_method": "modelopt", "quant_algo": "NVFP4", "ignore": ["model.layers.*.self_attn*"]}, 4.5, 16),
        ({"quant_method": "fp8", "ignored_layers": [f"model.layers.{n}.self_attn" for n in range(32)]}, 8, 16),
        # A router's name, which is not gate_proj's.
        ({"quant_method": "fp8", "modules_to_not_convert": ["lm_head", "gate"]}, 8, 8),
        (groups(Linear=INT4) | {"ignore": ["re:.*self_attn.*"]}, 4.5, 16),
        (groups(Linear=INT4, self_attn=FP8), 4.5, 8),
    ],
)
def test_only_the_modules_that_were_quantized_shrink(quantization, mlp_bits, attention_bits):
    model = sized(CONFIGS["Llama 3.1 8B"] | {"quantization_config": quantization})
    assert model.weight_bytes == pytest.approx((MLP * mlp_bits + ATTENTION * attention_bits + PLAIN * 16) / 8)


def test_a_precision_leaves_the_embeddings_in_16_bits():
    assert size("Llama 3.1 8B", precision="fp8").weight_bytes == MLP + ATTENTION + 2 * PLAIN


def test_a_sliding_layer_keeps_its_window_and_one_step_of_a_prompt():
    # 5 of the 34 layers see everything. A token takes 2 x 4 heads x 256 x 2 bytes in each.
    model = size("Gemma 3 4B", context=100_000, batch=2)
    parts = model.serving().parts
    assert (parts["KV cache"], parts["prefill"]) == (2 * 4096 * (5 * 100_000 + 29 * 1024), 29 * 4096 * 8192)
    assert model.serving(windows=False).parts["KV cache"] == 2 * 4096 * 34 * 100_000


def test_a_linear_layer_keeps_a_state_of_one_size_in_place_of_a_cache():
    parts = size("Qwen 3.5 27B", context=1000, batch=3).serving().parts
    assert parts["KV cache"] == 3 * 1000 * 16 * (2 * 4 * 256 * 2)
    assert parts["state"] == 3 * 48 * (48 * 128 * 128 * 4 + 10240 * 3 * 2)


@pytest.mark.parametrize("model", ["Llama 3.1 8B", "Llama 3.1 70B", "Llama 3.1 405B", "Qwen 2.5 72B"])
def test_a_count_alone_guesses_a_dense_models_cache_to_a_tenth(model):
    guessed = ModelSize(parameters=size(model).parameters)
    assert SizedModel(guessed).serving().parts["KV cache"] == pytest.approx(
        size(model).serving().parts["KV cache"], rel=0.12
    )


@pytest.mark.parametrize("typed", ["7B", "7b", " 7 B", "7e9", 7e9, "7,000,000,000", 7_000_000_000, "7000M", "0.007T"])
def test_a_count_as_people_write_it(typed):
    assert ModelSize(parameters=typed).parameters == 7 * 10**9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hidden_size": None}, "no positive number under hidden_size"),
        ({"num_key_value_heads": [8, 4]}, "no positive number under num_key_value_heads"),
        ({"model_type": "jamba"}, "The architecture 'jamba' is not one"),
        ({"model_type": "llava", "text_config": {"model_type": "rwkv"}}, "The architecture 'rwkv' is not one"),
        ({"model_type": None, "num_experts": 8}, "no model_type"),
        ({"layer_types": ["conv"] * 32}, "not known: 'conv'"),
        ({"num_hidden_layers": 10**7}, "num_hidden_layers is above 1,000"),
        ({"is_encoder_decoder": True}, "encoder-decoder"),
        ({"quantization_config": {"quant_method": "other"}}, "how many bits"),
    ],
)
def test_a_config_that_cannot_be_counted_says_why(change, message):
    with pytest.raises(UnknownShape, match=message):
        sized(CONFIGS["Llama 3.1 8B"] | change).serving()


@pytest.mark.parametrize(
    "typed", ["1,5B", "1,500B", "13,5 b", "1,5M", "7,0,0,0M", "7_B", "9" * 5000, "1e99T", True, [7]]
)
def test_a_count_that_is_ambiguous_or_none_is_refused(typed):
    with pytest.raises(ValidationError, match=r"decimal point|not a model's number"):
        ModelSize(parameters=typed)


_ODD = st.sampled_from(
    [None, 0, -1, 1, 2.5, 10**30, float("nan"), float("inf"), True, "x", "re:(", [], [[]], {"a": []}]
)


@settings(max_examples=300)
@given(st.sampled_from(sorted(CONFIGS)), st.data())
def test_any_value_under_any_key_gives_a_number_or_a_refusal(name, data):
    def spoiled(section):
        key = data.draw(st.sampled_from(sorted({*section, "layer_types", "rope_scaling", "text_config"})))
        inner = isinstance(section.get(key), dict) and data.draw(st.booleans())
        return section | {key: spoiled(section[key]) if inner else data.draw(_ODD)}

    config = spoiled(CONFIGS[name] | {"quantization_config": groups(Linear=INT4) | {"ignore": ["lm_head"]}})
    try:
        assert sized(config).serving(2).total > 0
    except UnknownShape as refusal:
        assert str(refusal).endswith(".")
