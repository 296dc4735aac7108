"""A job's variables in torchrun's own parser, and a server's scaling queries on the real Prometheus."""

import json
import subprocess
import time

import pytest

from gpuyard.sandbox import programs
from gpuyard.sandbox.cluster.kubelet.launch import expand
from support.prometheus import prometheus
from support.workloads import JOB, SERVER, container, objects

pytestmark = pytest.mark.sandbox

PARSE = """
import json, os, sys
from torch.distributed.run import config_from_args, parse_args
for environment, arguments in json.load(sys.stdin):
    os.environ.update(environment)
    config, _, script = config_from_args(parse_args(arguments))
    print(json.dumps(vars(config) | {"script": script}, default=str))
    for name in environment:
        del os.environ[name]
"""


def as_torchrun_reads(*jobs):
    """The settings that torchrun's own parser reads in each job's second pod."""
    cases = []
    for keys in jobs:
        main, environment = container(objects(JOB | keys)), {}
        for each in main["env"]:
            environment[each["name"]] = expand(
                each.get("value", "run" if each["name"] == "JOB_NAME" else "1"), environment
            )
        cases.append((environment, main["command"][1:]))
    command = [programs.program("torch", "python"), "-I", "-c", PARSE]
    result = subprocess.run(command, input=json.dumps(cases), capture_output=True, text=True, env={})
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_torchrun_understands_each_layout():
    fixed, elastic, on_jobset, on_volcano = as_torchrun_reads(
        {"nodes": 3, "graceSeconds": 400, "command": "python train.py --nnodes 7"},
        {"nodes": {"min": 2, "max": 4}, "gpus": 4},
        {"nodes": 2, "launcher": "jobset"},
        {"nodes": 2, "pool": "gangs"},
    )

    def layout(config):
        return [config[key] for key in ("min_nodes", "max_nodes", "nproc_per_node", "rdzv_backend", "rdzv_endpoint")]

    assert layout(fixed) == [3, 3, 8, "static", "run-0.gpuyard-ranks:29500"]
    assert layout(elastic) == [2, 4, 4, "c10d", "run-0.gpuyard-ranks.research.svc.cluster.local:29500"]
    assert layout(on_jobset) == [2, 2, 8, "static", "run-node-0-0.run:29500"]
    assert layout(on_volcano) == [2, 2, 4, "static", "run-node-0.run:29500"]
    assert [each["rdzv_configs"]["rank"] for each in (fixed, on_jobset, on_volcano)] == [1, 1, 1]
    assert (fixed["shutdown_timeout"], fixed["script"]) == (400, ["-u", "train.py", "--nnodes", "7"])


# Two replicas, with 3 and 4 requests waiting. Each answers one request a second, in half a second.
def _histogram(name):
    return [(f"{name}_bucket", {"le": bound}, rate) for bound, rate in (("0.4", 0), ("0.5", 1), ("+Inf", 1))]


WAITING = {"vllm": "vllm:num_requests_waiting", "tgi": "tgi_queue_size", "triton": "nv_inference_pending_request_count"}
COUNTERS = {
    "vllm": _histogram("vllm:e2e_request_latency_seconds"),
    "tgi": _histogram("tgi_request_duration"),
    "triton": [("nv_inference_request_duration_us", {}, 500_000), ("nv_inference_request_success", {}, 1)],
}


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """What each trigger of a server reads."""
    now, series = int(time.time()), []
    times = range(now - 150, now + 1, 30)
    for engine in WAITING:
        for name, busy in ((engine, 1), (f"{engine}-idle", 0)):
            for waiting in (3, 4):
                pod = f"{name}-5d9f7c6b8d-abcd{waiting}"
                labels = {"team": "product", "workload": name, "pod": pod}
                gpu = {"__name__": "DCGM_FI_DEV_GPU_UTIL", "exported_namespace": "product", "exported_pod": pod}
                series.append((labels | {"__name__": WAITING[engine]}, dict.fromkeys(times, waiting * busy)))
                series.append((gpu, dict.fromkeys(times, 20 * waiting * busy)))
                for metric, more, rate in COUNTERS[engine]:
                    series.append(
                        (labels | more | {"__name__": metric}, {at: (at - times[0]) * rate * busy for at in times})
                    )
    with prometheus(tmp_path_factory.mktemp("prometheus")) as server:
        server.write(series)

        def measure(engine, name):
            scaling = {"queue": 5, "latency": 1, "gpu": 80, "wakeQuery": WAITING[engine]}
            keys = SERVER | {
                "engine": engine,
                "image": "ghcr.io/a/b:1",
                "replicas": {"min": 0, "max": 4},
                "scaling": scaling,
            }
            triggers = objects(keys, "product", name)[-1]["spec"]["triggers"]
            return {
                each["name"]: [value for _, value in server.query(each["metadata"]["query"], time=now)]
                for each in triggers
            }

        yield measure


@pytest.mark.parametrize("engine", WAITING)
def test_each_trigger_reads_one_number_of_its_own_server(measured, engine):
    expected = {"queue": [7], "latency": [pytest.approx(0.5, abs=0.01)], "gpu": [70], "in-use": [1], "wake": [1]}
    assert measured(engine, engine) == expected


@pytest.mark.parametrize("engine", WAITING)
def test_an_idle_server_reads_nothing_and_never_nan(measured, engine):
    assert measured(engine, f"{engine}-idle") == {"queue": [0], "latency": [], "gpu": [0], "in-use": [], "wake": [1]}
