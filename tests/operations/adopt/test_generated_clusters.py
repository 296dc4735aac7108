"""Whatever a cluster holds, its file passes `check`, says what the cluster says, and harms nothing."""

import random

import pytest
import yaml

from gpuyard.operations.adopt.stack import describe
from gpuyard.policies.review import review_file
from gpuyard.spec.loading.stack_file import read_stack_file
from support.adopt.clusters import KUEUE, ROLES, TOLERATES_GPUS, TYPE, WARN
from support.adopt.objects import (
    EVERYTHING,
    GPU,
    binding,
    claimed_volume,
    cluster_queue,
    controller,
    discovered,
    kueue,
    local_queue,
    node,
    pod,
    resource_quota,
    snapshot_of,
)

A100, SMALL, LARGE = "NVIDIA-A100-SXM4-40GB", "nvidia.com/mig-1g.5gb", "nvidia.com/mig-3g.20gb"
MACHINES = [
    ({}, {}),
    ({TYPE: "m6i.large"}, {}),
    ({"node-role.kubernetes.io/control-plane": ""}, {}),
    (discovered("NVIDIA-H100-80GB-HBM3", 8, 81559), {GPU: 8, "rdma/ib": 63}),
    (discovered("NVIDIA-H100-80GB-HBM3", 4, 81559), {GPU: 4}),
    (discovered("NVIDIA-Next-1.10", 2, 70000), {GPU: 2}),
    (discovered("Tesla-T4-SHARED", 1, 15360, replicas=4), {GPU: 4}),
    (discovered(A100, 2, 40960, replicas=2), {f"{GPU}.shared": 4}),
    (discovered(f"{A100}-MIG-1g.5gb", 14, 4864), {GPU: 14}),
    (discovered(A100, 2, 40960), {SMALL: 6, LARGE: 2}),
    (discovered(A100, 2, 40960), {SMALL: 7, GPU: 1}),
    ({TYPE: "p5.48xlarge", "karpenter.sh/nodepool": "0123"}, {GPU: 8, "vpc.amazonaws.com/efa": 32}),
    ({"cloud.google.com/gke-accelerator": "nvidia-l4"}, {GPU: 2}),
    ({}, {GPU: 1}),
]
WORDS = ["true", "no", "null", "0123", "1e3", "0x1f", "2026-01-02", "secure", "lab", "y"]
NAMESPACES = [*WORDS, "default", "monitoring", "kube-system", "kueue-system", "n" * 30, "n" * 63]
TEXTS = [
    *WORDS,
    "1.10",
    "~",
    "a: b",
    "# x",
    "a\nb: c",
    "a\u2028b",
    "\x1b[31m",
    "é😀",
    "'\"",
    "*",
    " x",
    "${x}",
    "{",
    "g" * 2000,
]
IMAGES = [
    "ubuntu:24.04",
    "Harbor.Example/x:1",
    "10.0.0.1:5000/x",
    "localhost/x",
    "*/x",
    "a.example/x\n# y",
    "[::1]:5000/x",
]
TAINTS = [
    "team=true:NoSchedule",
    "1.10:NoExecute",
    f"{GPU}=present:NoSchedule",
    "node.kubernetes.io/not-ready:NoSchedule",
]
KUBELETS = ["v1.34.1", "v1.34.1-gke.1", "v1.34.1-eks-1", "v1.34.1+k3s1", "v1.34.1+rke2r1"]
SOFTWARE = [
    KUEUE,
    controller("nvidia/operator", "nvcr.io/nvidia/gpu-operator:v25.3.0"),
    controller("kube-system/autoscaler", "registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.0"),
    controller("keda/keda", "ghcr.io/kedacore/keda:2.17.0"),
    controller("certs/manager", "quay.io/jetstack/cert-manager-controller:v1.18.0"),
]


def generated(dice):
    def some(items, most):
        return dice.sample(items, dice.randint(0, most))

    kubelet, objects, names = dice.choice(KUBELETS), [*ROLES, *some(SOFTWARE, 5)], []
    everywhere = dice.choice([{}, {}, {"kubernetes.azure.com/cluster": "x"}, {"node.openshift.io/os_id": "rhcos"}])
    for labels, offers in some(MACHINES, 6) + some(MACHINES, 2):
        size = {"cpu": dice.choice([1, 4, 64]), "memory": dice.choice(["900Mi", "16Gi", "2113486848Ki"])}
        own, taints = dict.fromkeys(some(WORDS, 1), dice.choice(["1.10", "true", "", "0123"])), some(TAINTS, 2)
        for _ in range(dice.randint(1, 3)):
            names.append(dice.choice(["{}", "0{}", "1.{}0", "gpu-{}"]).format(len(names) + 1))
            objects.append(node(names[-1], labels | own | everywhere, offers, taints=taints, kubelet=kubelet, **size))
    flavors = {"any": {}, "h100": {f"{GPU}.product": "NVIDIA-H100-80GB-HBM3"}, "cpu": {TYPE: "m6i.large"}}
    objects += [kueue("ResourceFlavor", name, nodeLabels=labels) for name, labels in flavors.items()]
    for name in ("q1", "q2", "q3"):
        limits = {key: dice.randint(0, 5) for key in some(["borrowingLimit", "lendingLimit"], 2)}
        quotas = {
            key: {"nominalQuota": dice.choice([0, 5, 16, "1k"])} | limits
            for key in some([GPU, SMALL, LARGE, f"{GPU}.shared", "cpu"], 3)
        }
        spec = dice.choice(
            [{}, {"cohortName": "a"}, {"cohortName": "b", "fairSharing": {"weight": dice.choice([0, "1m", "1e9"])}}]
        )
        objects.append(cluster_queue(name, {dice.choice([*flavors, "gone"]): quotas}, **spec))
    for space in some(NAMESPACES, 6):
        objects += [local_queue(space, name) for name in some(["q1", "q2", "q3", "gone"], 2)]
        objects += [binding(f"{space}/b", dice.choice(["owner", "reader", "gone"]), *some(TEXTS, 3))]
        objects += some([resource_quota(f"{space}/q", {f"requests.{GPU}": dice.randint(0, 40), "memory": "1e12"})], 1)
        objects += claimed_volume(
            f"{space}/{dice.choice(WORDS)}", {"nfs": {"server": "nas", "path": dice.choice("/ab")}}
        )
        for on in some(names, min(len(names), 2)):
            tolerations = dice.choice([[], TOLERATES_GPUS, EVERYTHING])
            objects.append(
                pod(
                    f"{space}/{on}", on, dice.choice([{}, {GPU: 1}]), image=dice.choice(IMAGES), tolerations=tolerations
                )
            )
    return objects


def check_one(seed, folder):
    dice = random.Random(seed)
    snapshot = snapshot_of(generated(dice))
    snapshot.context = dice.choice(TEXTS)
    result = describe(snapshot, dice.choice(WORDS))
    (file := folder / "Pulumi.lab.yaml").write_text(result.text, encoding="utf-8")
    review = review_file(file)
    assert review.findings == [], seed
    assert (
        read_stack_file(file).cluster == yaml.safe_load(result.text)["config"]["gpuyard:cluster"] == result.cluster
    ), seed
    assert all(line.isprintable() for line in result.text.split("\n")), seed
    assert all(WARN.items() <= team.items() for team in result.cluster.get("teams", {}).values()), seed

    placed = []
    for pool in review.cluster.pools.values():
        selector = pool.spec.selector.items()
        members = [
            each
            for each in snapshot["nodes"]
            if (
                selector <= each["metadata"]["labels"].items()
                if selector
                else each["metadata"]["name"] in pool.spec.nodes.names
            )
        ]
        assert len(members) == pool.max_nodes, seed
        assert not any(key.startswith("nvidia.com/") for key in pool.labels), seed
        for each in members:
            placed.append(name := each["metadata"]["name"])
            assert all(each["status"]["capacity"][key] == str(count) for key, count in pool.advertised.items()), seed
            new = {(one.key, one.effect) for one in pool.taints} - {
                (one["key"], one["effect"]) for one in each["spec"]["taints"]
            }
            for running in snapshot.pods_by_node[name]:
                tolerated = {one.get("key") for one in running["spec"]["tolerations"]}
                assert None in tolerated or {key for key, _ in new} <= tolerated, seed
    assert len(placed) == len(set(placed)), seed
    listed = {name for gap in result.gaps if gap.topic == "nodes" for name in gap.objects}
    with_gpus = {each["metadata"]["name"] for each in snapshot["nodes"] if len(each["status"]["capacity"]) > 3}
    assert with_gpus <= {*placed, *listed}, seed
    return bool(placed and any("quota" in team for team in result.cluster.get("teams", {}).values()))


@pytest.mark.parametrize(
    "seeds", [range(100), pytest.param(range(100, 1000), marks=[pytest.mark.long, pytest.mark.full])]
)
def test_adopt_then_check_is_clean(seeds, tmp_path):
    with_quota = [check_one(seed, tmp_path) for seed in seeds]
    assert sum(with_quota) > len(seeds) / 3
