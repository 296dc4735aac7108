"""The pod and team labels on the metrics of shared GPUs, and of GPUs in ResourceClaims."""

import time

import pytest

from gpuyard.components.cluster.monitoring.rules import prometheus_rule
from gpuyard.components.nvidia.dcgm import exporter_values
from support.prometheus import prometheus
from support.rendering import rendered
from support.stacks import cluster

WHOLE = {"pools.infer.sharing": None, "teams": None}
CLAIMED = WHOLE | {"pools.dgx.dra": True}


@pytest.mark.parametrize("sharing", [{"mps": 4}, {"timeSlicing": 4}])
def test_for_shares_the_exporter_can_match_processes_to_pods(sharing):
    values = exporter_values(cluster("onprem", {"pools.infer.sharing": sharing}))
    assert values["env"] == [{"name": "KUBERNETES_VIRTUAL_GPUS", "value": "true"}]
    assert (values["hostPID"], values["enablePodUID"]) == (True, True)


def test_for_claims_the_exporter_may_read_resource_slices_before_it_starts():
    resources = rendered("onprem", CLAIMED)
    release = resources.release("gpu-operator")
    values = release["inputs"]["values"]["dcgmExporter"]
    assert values["env"] == [{"name": "KUBERNETES_ENABLE_DRA", "value": "true"}]
    assert (values["hostPID"], values["enablePodUID"]) == (False, True)
    role, binding = resources.one("ClusterRole", "exporter"), resources.one("ClusterRoleBinding", "exporter")
    assert [rule["resources"] for rule in role["inputs"]["rules"]] == [["resourceslices"]]
    assert [each["name"] for each in binding["inputs"]["subjects"]] == ["nvidia-dcgm-exporter"]
    assert resources.depends(release, role)
    assert resources.depends(release, binding)


def test_whole_gpus_need_no_more_rights():
    assert exporter_values(cluster("onprem", WHOLE)).keys() == {"config", "serviceMonitor"}


def shared_gpu(node, profiles):
    """The series that dcgm-exporter's PodMapper.Process gives for a GPU that two pods share."""
    gpu = {"node": node, "gpu": "0", "UUID": f"GPU-{node}"}
    first, second = (gpu | {"team": team, "exported_pod": f"{team}-0"} for team in ("vision", "language"))
    divided = {"DCGM_FI_DEV_FB_USED": (9600, 9000, 600), "DCGM_FI_DEV_GPU_UTIL": (80, 70, 10)}
    repeated = {"DCGM_FI_DEV_FB_FREE": 400} | ({"DCGM_FI_PROF_GR_ENGINE_ACTIVE": 0.75} if profiles else {})
    for name, values in divided.items():
        yield from ((each | {"__name__": name}, v) for each, v in zip((gpu, first, second), values, strict=True))
    for name, value in repeated.items():
        yield from ((each | {"__name__": name}, value) for each in (first, second))


@pytest.mark.sandbox
def test_each_holder_of_a_share_has_one_series_of_memory_and_of_use(tmp_path):
    groups = prometheus_rule(cluster("onprem"))["spec"]["groups"]
    records = {rule.get("record"): rule["expr"] for group in groups for rule in group["rules"]}
    now = int(time.time())
    with prometheus(tmp_path) as server:
        server.write((labels, {now: v}) for labels, v in (*shared_gpu("new", True), *shared_gpu("old", False)))
        memory, busy = (
            {(labels["node"], labels.get("team")): value for labels, value in server.query(records[name], time=now)}
            for name in ("gpuyard:gpu_memory_used:ratio", "gpuyard:gpu_busy:ratio")
        )
    assert memory == {(node, team): 0.96 for node in ("new", "old") for team in ("vision", "language")}
    assert busy == {
        ("new", "vision"): 0.75,
        ("new", "language"): 0.75,
        ("old", "vision"): 0.7,
        ("old", "language"): 0.1,
    }
