"""What a server's engine is told of its model, and what is refused before it starts."""

import pytest

from gpuyard.policies.review import review
from gpuyard.policies.workloads import workload_findings
from gpuyard.spec.accelerators.nvidia.images import STOCK_IMAGES
from gpuyard.spec.catalog import GPUS
from support.model_configs import CONFIGS
from support.workloads import NOTEBOOK, SERVER, container, objects, placed, platform_keys

LLAMA = {"config": CONFIGS["Llama 3.1 8B"] | {"max_position_embeddings": 131072}}
BLOCKS = {"quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]}}
AWQ = {"quantization_config": {"quant_method": "awq", "bits": 4, "group_size": 128}}
EXPERTS = {"pool": "train", "size": {"config": CONFIGS["Qwen 3 235B"] | BLOCKS}}
AUTO = "--max-model-len=auto"
_ALWAYS = ("--port", "--served", "--tensor", "--shutdown", "--model-id", "--hostname", "--num-shard", "--graceful")


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({}, [AUTO]),
        ({"size": LLAMA}, [AUTO]),
        ({"size": LLAMA | {"context": 8192, "batch": 4}}, ["--max-model-len=8192", "--max-num-seqs=4"]),
        ({"size": LLAMA | {"cachePrecision": "fp8"}}, [AUTO, "--kv-cache-dtype=fp8"]),
        ({"size": LLAMA | {"precision": "fp8"}}, [AUTO, "--quantization=fp8"]),
        ({"size": LLAMA | {"precision": "fp32"}}, [AUTO, "--dtype=float32"]),
        ({"size": LLAMA | {"precision": "fp8"}, "model": "volume://models/Llama-FP8-dynamic"}, [AUTO]),
        ({"size": {"config": LLAMA["config"] | AWQ, "precision": "int4"}}, [AUTO]),
        ({"size": LLAMA | {"context": 8192}, "args": "--max_model_len 2k"}, ["--max_model_len"]),
        ({"args": "--config /volumes/models/vllm.yaml"}, ["--config"]),
        (EXPERTS | {"gpus": 8}, [AUTO, "--enable-expert-parallel"]),
        (EXPERTS | {"gpus": 4}, [AUTO]),
        (
            {
                "engine": "tgi",
                "size": LLAMA | {"context": 8192, "batch": 4, "precision": "fp8", "cachePrecision": "fp8"},
            },
            ["--max-total-tokens=8192", "--max-batch-size=4", "--kv-cache-dtype=fp8_e4m3fn", "--quantize=fp8"],
        ),
        ({"engine": "tgi", "size": LLAMA}, []),
    ],
)
def test_the_engine_is_told_what_was_estimated(keys, told):
    args = container(objects(SERVER | {"pool": "train"} | keys))["args"]
    assert [each for each in args if each.startswith("--") and not each.startswith(_ALWAYS)] == told


def model(name, gpus, more=None):
    return {"gpus": gpus, "size": {"config": CONFIGS[name] | (more or {})}}


LONG = {"size": LLAMA | {"batch": 8}}


@pytest.mark.parametrize(
    ("keys", "rule", "path", "text"),
    [
        (LONG | {"args": "--max-model-len 128K"}, "gpu-memory", "size", "KV cache 137.4 GB"),
        (LONG | {"args": "--gpu-memory-utilization=0.2"}, "gpu-memory", "size", "and has 16.0 GB"),
        (model("Llama 3.1 70B", 1) | {"args": "-tp 4"}, "model-split", "args", "among 4 GPUs, and a replica has 1"),
        (model("Phi-4", 2) | {"args": "--pipeline-parallel-size=2"}, "model-split", "args", "among 4 GPUs"),
        (model("Llama 3.1 70B", 2) | {"args": "-tp 1 -dp 2"}, "gpu-memory", "size", "weights 141.1 GB"),
        (
            LONG | {"gpus": 8, "replicas": 2, "canary": {"percent": 50, "args": "-tp 1 --max-model-len=128K"}},
            "gpu-memory",
            "canary",
            "KV cache 137.4 GB",
        ),
        (model("Llama 3.1 8B", 1, {"model_type": "jamba"}), "gpu-memory", "size.config", "'jamba'"),
        ({"size": LLAMA | {"context": 200_000}}, "model-context", "size.context", "allows 131,072 tokens"),
        (model("Phi-4", 4), "model-split", "gpus", "10 KV heads do not divide among 4 GPUs"),
        (model("Phi-4", 5), "model-split", "gpus", "100,352 rows"),
        (model("Qwen 2.5 72B", 2, AWQ), "model-split", "gpus", "29,568 inputs of layers.0.mlp.down_proj"),
        (model("Qwen 2.5 72B", 2, BLOCKS), "model-split", "gpus", "blocks of 128"),
        (model("Qwen 3 235B", 8) | {"engine": "tgi"}, "model-split", "gpus", "4 KV heads"),
        ({"size": LLAMA | {"precision": "int4"}}, "model-precision", "size.precision", "checkpoint in 16 bits"),
        ({"size": {"parameters": "8B", "precision": "int4"}}, "model-precision", "size.precision", "nothing says"),
        (
            {"engine": "tgi", "size": LLAMA | {"cachePrecision": "int8"}},
            "model-precision",
            "size.cachePrecision",
            "bf16, fp8",
        ),
    ],
)
def test_a_model_that_would_not_start_has_one_finding(keys, rule, path, text):
    (finding,) = workload_findings(placed(SERVER | {"pool": "train"} | keys))
    assert (finding.rule, finding.path) == (rule, f"run.{path}")
    assert text in finding.text()


@pytest.mark.parametrize(
    "keys",
    [
        model("Qwen 3 235B", 8),
        model("DeepSeek-V3", 8, BLOCKS) | {"nodes": 2},
        model("Phi-4", 4) | {"args": "-tp 2 -pp 2"},
        {"size": {"config": CONFIGS["GPT-2"]}},
        {"size": {"parameters": "70B"}, "args": "--quantization=awq"},
        {"size": LLAMA | {"context": 131072, "batch": 6}, "args": "--kv-cache-dtype fp8_e5m2"},
    ],
)
def test_a_model_that_would_start_has_none(keys):
    assert workload_findings(placed(SERVER | {"pool": "train"} | keys)) == []


def test_an_estimates_error_can_be_waived_in_the_stack_file_and_for_a_teams_own_stack():
    keys, waiver = SERVER | {"size": {"parameters": "24B"}}, {"waivers": {"gpu-memory": "We have measured it."}}
    declared = {"teams": {"product": {"workloads": {"big": keys}}}}
    assert not review(platform_keys(declared), None).cluster
    result = review(platform_keys(declared | waiver), None)
    assert result.cluster and [each.rule for each in result.waived] == ["gpu-memory"]
    assert workload_findings(placed(keys, "product")) and not workload_findings(placed(keys, "product", edits=waiver))


def test_each_stock_image_is_refused_on_the_gpus_that_it_lacks_kernels_for():
    kinds = ("P40", "V100-SXM-32GB", "T4", "T4G", "RTX-3090", "H100-NVL", "GH200", "B300", "GB200", "RTX-5090")
    refused = {key: {name for name in kinds if build.why_not(GPUS[name])} for key, build in STOCK_IMAGES.items()}
    assert refused == {
        "jupyter": {"P40", "T4G"},
        "tgi": {"P40", "V100-SXM-32GB", "T4G", "GH200", "B300", "GB200", "RTX-5090"},
        "triton": {"P40", "V100-SXM-32GB"},
        "vllm": {"P40", "V100-SXM-32GB", "T4G"},
    }


def on_eks(pool, keys):
    """The findings of one workload."""
    team = {"quota": {"gpu": "100%"}, "egress": [{"cidr": "0.0.0.0/0"}], "workloads": {"w": keys | {"pool": "gpu"}}}
    cluster = {"name": "lab", "eks": {"zones": ["us-west-2a", "us-west-2b"]}, "operators": {"leaderWorkerSet": True}}
    found = review(cluster | {"pools": {"gpu": {"nodes": 1} | pool}, "teams": {"ml": team}}, "us-west-2").findings
    return [(each.severity, each.rule) for each in found if ".workloads." in each.path]


HUB = SERVER | {"model": "hf://org/model"}
EFA = {"instanceType": "p5.48xlarge", "nodes": 2, "zone": "us-west-2a", "fabric": "efa"}
SMALL_DISK = {"instanceType": "g6e.48xlarge", "disk": "100Gi", "localDisks": False}
UNFIT, DISK = [("error", "stock-image")], [("warning", "model-disk")]


@pytest.mark.parametrize(
    ("pool", "keys", "expected"),
    [
        ({"instanceType": "p3dn.24xlarge"}, HUB, UNFIT),
        ({"instanceType": "p3dn.24xlarge"}, HUB | {"image": "vllm/vllm-openai:v0.8.5"}, []),
        ({"instanceType": "p3dn.24xlarge"}, HUB | {"image": STOCK_IMAGES["vllm"].image}, UNFIT),
        ({"instanceType": "g5g.2xlarge"}, NOTEBOOK, UNFIT),
        ({"instanceType": "p6-b200.48xlarge"}, HUB | {"engine": "tgi"}, UNFIT),
        (EFA, HUB | {"nodes": 2}, [("warning", "stock-image")]),
        (EFA, HUB | {"nodes": 2, "image": "public.ecr.aws/acme/vllm-efa:1"}, []),
        (EFA, HUB, []),
        (SMALL_DISK, HUB | {"size": {"parameters": "14B"}}, []),
        (SMALL_DISK, HUB | {"size": {"parameters": "14B"}, "replicas": 4}, DISK),
        (SMALL_DISK, HUB | {"gpus": 4, "size": {"parameters": "50B", "precision": "fp8"}}, DISK),
        (SMALL_DISK, HUB | {"gpus": 4, "model": "s3://bucket/Llama-3.1-70B-Instruct"}, DISK),
        (SMALL_DISK, HUB | {"gpus": 4, "model": "hf://org/Llama-3.1-70B-Instruct-AWQ"}, []),
        (SMALL_DISK | {"localDisks": True}, HUB | {"gpus": 4, "size": {"parameters": "70B"}}, []),
    ],
)
def test_the_image_and_the_download_suit_the_node(pool, keys, expected):
    assert on_eks(pool, keys) == expected
