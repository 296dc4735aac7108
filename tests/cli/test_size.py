"""`gpuyard size`, on the production example's pools."""

import json

import pytest
from typer.testing import CliRunner

from gpuyard.cli.main import app
from gpuyard.spec.catalog import instance_type
from support.model_configs import CONFIGS
from support.stacks import ROOT

PROD = str(ROOT / "Pulumi.prod.yaml")
QWEN_7B = {"num_hidden_layers": 28, "hidden_size": 3584, "num_attention_heads": 28, "num_key_value_heads": 4}
QWEN_7B |= {"intermediate_size": 18944, "vocab_size": 152064}


def size(*arguments):
    return CliRunner().invoke(app, ["size", *map(str, arguments)])


def layouts(*arguments):
    fits = json.loads(size(*arguments, "--json").stdout)["fits"]
    return [(fit["pool"], fit["profile"], fit["gpus"], fit["nodes"]) for fit in fits]


def test_the_cheapest_slice_that_holds_the_model_comes_first(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(QWEN_7B), encoding="utf-8-sig")
    answer = json.loads(size(tmp_path, PROD, "--json").stdout)
    assert answer["parameters"] == pytest.approx(7.61e9, rel=0.001)
    assert [fit["profile"] or fit["pool"] for fit in answer["fits"]] == ["2g.20gb", "3g.40gb", "experiments", "train"]
    assert answer["fits"][-1]["usdPerHour"] == pytest.approx(instance_type("p5.48xlarge").usd_per_hour / 8, abs=0.01)


def test_a_large_model_spans_nodes_unless_it_is_quantized():
    assert ("train", None, 8, 2) in layouts("405B", PROD)
    assert layouts("405B", PROD, "--precision", "FP8")[0] == ("experiments", None, 4, 3)
    assert ("train", None, 8, 1) in layouts("405B", PROD, "--precision", "fp8")


def test_training_needs_16_bytes_for_each_parameter_and_a_team_is_held_to_its_quota():
    assert ("train", None, 8, 2) in layouts("70B", PROD, "--train")
    result = size("70B", PROD, "--train", "--team", "product")
    assert result.exit_code == 1
    assert "within what product may have" in result.stderr and "optimizer" in result.stdout


def test_the_table_shows_a_time_sliced_gpu_as_a_fraction():
    assert "1/4 L4" in size("1B", PROD).stdout


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (["7"], "Write it like 125M or 70B"),
        (["1,5B"], "Write 1.5B for a fraction"),
        (["7" * 300], "is not a model's number of parameters"),
        (["x" * 300], "File name too long"),
        (["7b/config.json"], "cannot be read"),
        (["7B", "--precision", "bf8"], "Use one of: bf16"),
        (["7B", "--batch", "0"], "out of range"),
        (["meta-llama/Llama-3.1-8B"], "cannot be read"),
        ([ROOT / "LICENSE"], "is not JSON"),
    ],
)
def test_a_mistake_is_named(arguments, text):
    result = size(*arguments)
    assert result.exit_code == 1 and text in result.stderr


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("[" * 100_000, "nested more deeply"),
        ('{"a":' * 600 + "1" + "}" * 600, "nested more deeply"),
        ("[1]", "not a model's config"),
        ('{"hidden_size": ' + "9" * 5000 + "}", "is not JSON"),
        (json.dumps(QWEN_7B | {"model_type": "jamba"}), "The architecture 'jamba' is not one whose size"),
    ],
    ids=["unclosed", "deep", "list", "digits", "unknown"],
)
def test_a_file_that_is_no_known_config_gets_a_reason_and_no_number(tmp_path, content, text):
    (tmp_path / "config.json").write_text(content)
    result = size(tmp_path)
    assert (result.exit_code, result.stdout) == (1, "") and text in result.stderr


def test_a_null_in_a_config_is_a_value(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(CONFIGS["DeepSeek-V2-Lite"]))
    assert json.loads(size(tmp_path, "--json").stdout)["parameters"] == pytest.approx(15.7e9, rel=0.001)


def test_only_counts_of_gpus_that_divide_the_model_are_advised(tmp_path):
    # 80 GB of cache and 29 GB of weights need three GPUs of 48 GB. Its 10 KV heads divide among neither 3 nor 4.
    (tmp_path / "config.json").write_text(json.dumps(CONFIGS["Phi-4"]))
    assert ("experiments", None, 2, 2) in layouts(tmp_path, PROD, "--context", 16384, "--batch", 24)


def test_the_advice_says_where_experts_must_stay_whole(tmp_path):
    blocks = {"quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]}}
    (tmp_path / "config.json").write_text(json.dumps(CONFIGS["Qwen 3 235B"] | blocks))
    assert "expert-parallel" not in size(tmp_path, PROD).stdout
    assert "On train, vLLM needs --enable-expert-parallel" in size(tmp_path, PROD, "--batch", 128).stdout
