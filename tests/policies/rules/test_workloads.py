"""What is refused of a workload, and where the finding points."""

import pytest

from gpuyard.policies.review import review
from gpuyard.policies.workloads import workload_findings
from support.workloads import JOB, NOTEBOOK, SERVER, placed, platform_keys

HEADS_28 = {"num_hidden_layers": 28, "hidden_size": 3584, "num_attention_heads": 28, "vocab_size": 152064}
HEADS_28 |= {"model_type": "qwen2", "num_key_value_heads": 4, "intermediate_size": 18944}
SCALED = SERVER | {"replicas": {"min": 1, "max": 3}}
BARE = {"operators": dict.fromkeys(("jobset", "trainer", "ray", "leaderWorkerSet", "keda", "kserve"), False)}
ALONE = {"teams": {"research": {"borrow": False}}}
SLICE = {"pool": "slices", "profile": "1g.10gb"}

# Keys, the team and edits of the platform; then the one finding's rule, its path, and a part of its text.
CASES = [
    ([JOB | {"pool": "trian"}], "workload-pool", "pool", "Did you mean train?"),
    ([JOB, "guests", {"teams": {"guests": {"quota": {"cpus": 0}}}}], "workload-pool", "pool", "has no pool 'train'"),
    ([JOB | {"pool": "slices"}], "workload-pool", "profile", "one of: 1g.10gb, 3g.40gb"),
    ([JOB | {"profile": "1g.10gb"}], "workload-pool", "profile", "no MIG slices"),
    ([JOB | {"pool": "cpus", "gpus": 1}], "workload-pool", "gpus", "has no GPUs"),
    ([JOB | SLICE | {"gpus": 2}], "workload-sharing", "gpus", "with MIG"),
    ([JOB | {"pool": "shares", "nodes": 2}], "workload-sharing", "nodes", "with time-slicing"),
    ([SERVER | {"pool": "mps", "gpus": 2}], "workload-sharing", "gpus", "with MPS"),
    ([JOB | {"gpus": 9}], "workload-fit", "gpus", "9 nvidia.com/gpu, and a node of train has 8"),
    ([JOB | {"cpu": 224}], "workload-fit", "cpu", "224 CPUs, and a node of train has 223.7"),
    ([JOB | {"memory": "2Ti"}], "workload-fit", "memory", "2,048.0 GiB"),
    ([JOB | {"nodes": 5}], "workload-fit", "nodes", "holds 4, on 4 nodes"),
    ([JOB | {"nodes": 5, "gpus": 5}], "workload-fit", "nodes", "holds 4, on 4 nodes"),
    (
        [JOB | {"nodes": 3}, "research", ALONE],
        "workload-fit",
        "nodes",
        "24 nvidia.com/gpu at once, and the team can have at most 16",
    ),
    (
        [JOB | {"sweep": {"a": list(range(20))}, "parallel": 17}, "research", ALONE],
        "workload-fit",
        "parallel",
        "17 nvidia",
    ),
    ([SERVER | {"pool": "shares", "replicas": 9}], "workload-borrows", "replicas", "holds 8 of these 9"),
    ([SERVER | {"size": {"parameters": "32B"}}, "product"], "gpu-memory", "size", "weights 64.0 GB"),
    ([NOTEBOOK | {"size": {"parameters": "7B"}}], "gpu-memory", "size", "and has 12.0 GB"),
    ([JOB | {"gpus": 8, "size": {"parameters": "8B", "sharding": "none"}}], "gpu-memory", "size", "optimizer 96.0 GB"),
    ([SERVER | {"gpus": 8, "size": {"config": HEADS_28}}, "product"], "model-split", "gpus", "28 attention heads"),
    ([JOB | {"size": {"config": {"a": 1}}}], "gpu-memory", "size.config", "no model_type"),
    ([JOB | {"volumes": "dataset"}], "workload-volume", "volumes", "Did you mean datasets?"),
    ([JOB | {"checkpoints": "datasets"}], "workload-volume", "checkpoints", "may only read"),
    ([SERVER | {"model": "volume://datasets/x"}, "product"], "workload-volume", "model", "no volume 'datasets'"),
    ([JOB | {"stage": {"a": "s3://bucket/a"}}], "workload-egress", "stage.a", "port 443"),
    ([JOB | {"image": "host.example:5000/torch:1"}], "workload-image", "image", "not from a trusted registry"),
    ([JOB | {"image": "pytorch/pytorch:latest"}], "workload-image", "image", "can change"),
    ([NOTEBOOK, "research", {"security": {"registries": "nvcr.io"}}], "workload-image", "image", "quay.io/jupyter"),
    ([JOB | {"priority": "high"}], "workload-setting", "priority", "training-high"),
    ([JOB | {"env": {"CUDA_VISIBLE_DEVICES": "0"}}], "workload-setting", "env.CUDA_VISIBLE_DEVICES", "set `gpus`"),
    ([JOB | {"launcher": "mpi", "nodes": 2}, "research", BARE], "workload-operator", "launcher", "operators.trainer"),
    ([SCALED, "product", BARE], "workload-operator", "replicas", "operators.keda"),
    ([JOB | {"launcher": "ray", "schedule": "0 0 * * *"}], "job", "schedule", "launcher ray"),
    ([JOB | {"launcher": "ray", "pool": "open"}], "job", "launcher", "only through a queue"),
    ([JOB | {"launcher": "mpi"}], "job", "nodes", "at least two"),
    ([JOB | {"launcher": "none", "nodes": {"max": 2}}], "job", "nodes", "Only torchrun"),
    ([JOB | {"sweep": {"a": [1]}, "nodes": 2}], "job", "sweep", "one node each"),
    ([JOB | {"sweep": {"a": []}}], "job", "sweep", "0 trials"),
    ([JOB | {"parallel": 2}], "job", "parallel", "no sweep"),
    ([JOB | {"graceSeconds": 601}], "job", "graceSeconds", "at most 600"),
    ([JOB | {"files": {"a": "é" * 500_000}}], "job", "files", "1 MB"),
    ([JOB | {"nodes": 2}, "product"], "job-checkpoints", "checkpoints", "from the beginning"),
    ([NOTEBOOK | {"pool": "gangs"}], "volcano", "pool", "only jobs"),
    ([JOB | {"pool": "gangs", "priority": "development"}], "volcano", "priority", "Volcano's pool"),
    ([SERVER | {"engine": "tgi"}, "product"], "server", "engine", "only as root"),
    ([SERVER | {"engine": "tgi", "pool": "shares"}], "server", "engine", "no cache"),
    ([SERVER | {"startupMinutes": 31}, "product"], "server", "startupMinutes", "not ready 30 minutes"),
    ([SERVER | {"engine": "triton", "model": "hf://a/b"}, "product"], "server", "model", "model repository"),
    ([SERVER | {"pool": "train", "nodes": 2, "kserve": True}], "server", "nodes", "Only vLLM"),
    ([SERVER | {"pool": "cpus"}], "server", "pool", "needs a GPU"),
    ([SERVER | {"callers": "research"}, "product"], "server", "callers", "Use one of: gateway, product."),
    ([SERVER | {"scaling": {"queue": 1}}, "product"], "server-scaling", "scaling", "fixed"),
    ([SERVER | {"replicas": {"min": 0, "max": 1}}, "product"], "server-scaling", "replicas", "never start"),
    ([SCALED, "product", {"monitoring": {"enabled": False}}], "server-scaling", "replicas", "monitoring is off"),
    ([SCALED | {"pool": "mps", "scaling": {"gpu": 70}}], "server-scaling", "scaling.gpu", "whole GPUs"),
    ([SCALED | {"canary": {"percent": 10}}, "product"], "server-scaling", "canary", "must be fixed"),
    ([SERVER | {"replicas": 2, "canary": {"percent": 10}}, "product"], "server-canary", "canary.percent", "get 50%"),
    ([SERVER | {"pool": "train", "replicas": 2}], "server-spread", "pool", "packed: false"),
]


@pytest.mark.parametrize(("given", "rule", "path", "text"), CASES, ids=[f"{case[1]}:{case[2]}" for case in CASES])
def test_each_mistake_has_one_finding(given, rule, path, text):
    keys, team, edits = [*given, *["research", None][len(given) - 1 :]]
    (finding,) = workload_findings(placed(keys, team, edits=edits))
    assert (finding.rule, finding.path) == (rule, f"run.{path}")
    assert text in finding.text()


@pytest.mark.parametrize(
    "keys",
    [
        JOB | {"nodes": 4},
        JOB | {"nodes": {"min": 2, "max": 64}},
        JOB | {"gpus": 8, "size": {"parameters": "8B"}},
        JOB | {"image": "nvcr.io/nvidia/pytorch@sha256:" + "0" * 64},
        SERVER | {"pool": "train", "gpus": 2, "size": {"parameters": "70B"}},
    ],
)
def test_what_just_fits_is_accepted(keys):
    assert workload_findings(placed(keys)) == []


@pytest.mark.parametrize("name", ["7b", "Chat", "chat-canary", "gpuyard-ranks"])
def test_a_name_that_kubernetes_or_another_object_would_refuse(name):
    assert [each.rule for each in workload_findings(placed(JOB, name=name))] == ["workload-name"]


def errors_with(edits):
    return [(each.rule, each.path) for each in review(platform_keys(edits), None).findings if each.severity == "error"]


def test_the_stack_files_workloads_are_checked_by_the_same_rules():
    wrong = {
        "a": JOB | {"gpus": 9},
        "b": JOB | {"schedule": "0 24 * * *"},
        "c": SERVER | {"pool": "train", "modle": "x"},
        "d": SERVER | {"model": "volume://models/../datasets"},
        "e": JOB | {"command": "echo 'a"},
    }
    assert errors_with({"teams": {"research": {"workloads": wrong}}}) == [
        ("workload-fit", "teams.research.workloads.a.gpus"),
        ("schedule", "teams.research.workloads.b.schedule"),
        ("unknown-key", "teams.research.workloads.c.modle"),
        ("source", "teams.research.workloads.d.model"),
        ("command", "teams.research.workloads.e.command"),
    ]


def test_volcanos_pool_takes_nothing_that_only_kueue_can_do():
    edits = {"pools": {"gangs": {"dra": True}}, "teams": {"research": {"lendingLimit": {"gangs": 1}}}}
    assert errors_with(edits) == [("volcano", "pools.gangs.dra"), ("volcano", "teams.research.lendingLimit.gangs")]


def test_a_declared_job_cannot_wait_for_another():
    declared = {"teams": {"research": {"workloads": {"a": JOB, "b": JOB | {"after": "a"}}}}}
    assert errors_with(declared) == [("job", "teams.research.workloads.b.after")]
