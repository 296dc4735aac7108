"""Four clusters in the shapes that their makers give them, each with the stack file that it should become."""

from typing import NamedTuple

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
    namespace,
    node,
    pod,
    resource_quota,
    role,
    thing,
)

WARN = {"adopt": True, "admission": "warn", "network": "warn"}
TYPE = "node.kubernetes.io/instance-type"
TOLERATES_GPUS = [{"key": GPU, "operator": "Exists", "effect": "NoSchedule"}]
KUEUE = controller("kueue-system/kueue-controller-manager", "registry.k8s.io/kueue/kueue:v0.19.2")
ROLES = [role("owner", ["*"]), role("reader", ["get", "list", "watch"])]
DEFAULT_REGISTRIES = [
    *("*.dkr.ecr.*.amazonaws.com", "docker.io", "ghcr.io", "nvcr.io", "public.ecr.aws", "quay.io", "registry.k8s.io")
]


class Shape(NamedTuple):
    objects: list
    expected: dict
    """Without `name` and `existing.context`."""
    listed: set
    """Objects that the list of what was not expressed must name."""
    warnings: tuple = ()
    """The rules that are right to warn about this cluster."""


def _default_class(name, provisioner):
    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    return thing("storage.k8s.io/v1", "StorageClass", name, annotations=default, provisioner=provisioner)


def _kubeadm():
    h100, rdma = discovered("NVIDIA-H100-80GB-HBM3", 8, 81559), {"rdma/rdma_shared_device_a": 63}
    mig = discovered("NVIDIA-A100-SXM4-40GB", 4, 40960) | {"nvidia.com/mig.config": "all-balanced"}
    slices = {"nvidia.com/mig-1g.5gb": 8, "nvidia.com/mig-2g.10gb": 4, "nvidia.com/mig-3g.20gb": 4, GPU: 0}
    head = node(
        "head",
        {"node-role.kubernetes.io/control-plane": ""},
        taints=["node-role.kubernetes.io/control-plane:NoSchedule"],
    )
    head["metadata"]["annotations"] = {
        "kubeadm.alpha.kubernetes.io/cri-socket": "unix:///run/containerd/containerd.sock"
    }
    nfs, release = {"server": "nas.lab.example", "path": "/datasets"}, {"matchLabels": {"release": "metrics"}}
    objects = [
        head,
        node("cpu-1", cpu=32, memory="128Gi"),
        *(node(f"dgx-{n}", h100, {GPU: 8} | rdma, cpu=224, memory="2Ti") for n in range(1, 5)),
        node("mig-1", mig, slices),
        namespace("language", {"pod-security.kubernetes.io/enforce": "restricted"}),
        controller("nvidia/gpu-operator", "nvcr.io/nvidia/gpu-operator:v25.3.0"),
        controller("metrics/operator", "quay.io/prometheus-operator/prometheus-operator:v0.82.0"),
        KUEUE,
        thing(
            "monitoring.coreos.com/v1",
            "Prometheus",
            "metrics/main",
            spec={"serviceMonitorSelector": release, "ruleSelector": release},
        ),
        _default_class("ceph-block", "rbd.csi.ceph.com"),
        pod("nvidia/nvidia-device-plugin-x", "mig-1", tolerations=TOLERATES_GPUS),
        pod("vision/train-0", "dgx-1", {GPU: 8}, image="harbor.lab.example:8443/vision/train:3"),
        pod("vision/done", "mig-1", phase="Succeeded"),
        *ROLES,
        binding("vision/people", "owner", "oidc:vision"),
        binding("language/people", "reader", "auditors", "system:authenticated"),
        kueue("ResourceFlavor", "dgx", nodeLabels={f"{GPU}.product": "NVIDIA-H100-80GB-HBM3"}),
        kueue("ResourceFlavor", "any"),
        cluster_queue(
            "vision",
            {"dgx": {GPU: {"nominalQuota": 20, "lendingLimit": 12}}},
            cohortName="lab",
            fairSharing={"weight": 2},
        ),
        cluster_queue(
            "language",
            {
                "dgx": {GPU: {"nominalQuota": 8, "borrowingLimit": 8}},
                "any": {"nvidia.com/mig-1g.5gb": 6, "nvidia.com/mig-3g.20gb": 2},
            },
            cohortName="lab",
        ),
        local_queue("vision", "vision"),
        local_queue("language", "language"),
        *claimed_volume("vision/datasets", {"nfs": nfs}),
        *claimed_volume("language/corpus", {"nfs": nfs | {"readOnly": True}}),
    ]
    expected = {
        "existing": {
            "distribution": "kubeadm",
            "storageClass": "ceph-block",
            "installed": [{"gpu-operator": {"namespace": "nvidia"}}, "kueue"],
        },
        "pools": {
            "a100-mig": {
                "hardware": {"gpu": "A100-SXM-40GB", "gpus": 4, "cpu": 64, "memory": "512Gi"},
                "selector": {f"{GPU}.product": "NVIDIA-A100-SXM4-40GB", f"{GPU}.count": "4"},
                "nodes": 1,
                "sharing": {"mig": {"1g.5gb": 2, "2g.10gb": 1, "3g.20gb": 1}, "existing": True},
            },
            "h100": {
                "hardware": {"gpu": "H100-SXM-80GB", "gpus": 8, "cpu": 224, "memory": "2Ti"},
                "selector": {f"{GPU}.product": "NVIDIA-H100-80GB-HBM3", f"{GPU}.count": "8"},
                "nodes": 4,
                "tainted": False,
            },
        },
        "storage": {"shared-datasets": {"kind": "volume", "persistentVolume": "vision-datasets"}},
        "teams": {
            "language": WARN
            | {
                "groups": {"auditors": "viewer"},
                "quota": {"a100-mig": {"1g.5gb": 6, "2g.10gb": 0, "3g.20gb": 2}, "h100": 8},
                "borrowingLimit": {"a100-mig": {"1g.5gb": 2, "2g.10gb": 0, "3g.20gb": 2}, "h100": 8},
                "volumes": {"shared-datasets": "read"},
                "podSecurity": "restricted",
            },
            "vision": WARN
            | {
                "groups": {"oidc:vision": "engineer"},
                "quota": {"h100": 20},
                "lendingLimit": {"h100": 12},
                "weight": 2,
                "volumes": {"shared-datasets": "write"},
            },
        },
        "security": {"registries": [*DEFAULT_REGISTRIES, "harbor.lab.example:8443"]},
        "monitoring": {"existing": {"namespace": "metrics", "labels": {"release": "metrics"}}},
    }
    return Shape(objects, expected, {"vision", "language", "dgx-1"})


def _gke():
    def gke(name, machine, card=None, offers=0, more=None, **size):
        labels = {
            TYPE: machine,
            "cloud.google.com/gke-nodepool": name[:-2],
            "iam.gke.io/gke-metadata-server-enabled": "true",
        }
        labels |= {"cloud.google.com/gke-accelerator": card} if card else {}
        labels |= {f"cloud.google.com/gke-{key}": value for key, value in (more or {}).items()}
        taints = [f"{GPU}=present:NoSchedule"] if card else []
        return node(name, labels, {GPU: offers} if card else {}, taints=taints, kubelet="v1.34.1-gke.1200000", **size)

    shared = {"gpu-sharing-strategy": "time-sharing", "max-shared-clients-per-gpu": "4"}
    reserved = {"cpu": "207410m", "memory": "1800Gi"}
    objects = [
        gke("default-1", "e2-standard-4", cpu=4, memory="16Gi"),
        *(
            gke(f"a3-{n}", "a3-highgpu-8g", "nvidia-h100-80gb", 8, cpu=208, memory="1872Gi", allocatable=reserved)
            for n in (1, 2)
        ),
        gke("notebooks-1", "g2-standard-24", "nvidia-l4", 8, shared, cpu=24, memory="96Gi"),
        gke(
            "slices-1",
            "a2-highgpu-2g",
            "nvidia-tesla-a100",
            14,
            {"gpu-partition-size": "1g.5gb"},
            cpu=24,
            memory="170Gi",
        ),
        thing("v1", "ConfigMap", "kube-system/cluster-autoscaler-status"),
        controller(
            "kube-system/nvidia-gpu-device-plugin-large-cos",
            "gke.gcr.io/nvidia-gpu-device-plugin@sha256:" + "0" * 64,
            "DaemonSet",
        ),
        controller(
            "kube-system/node-local-dns",
            "gke.gcr.io/k8s-dns-node-cache:1.26",
            "DaemonSet",
            args=["-localip", "169.254.20.10,10.0.0.10"],
        ),
        pod("gmp-system/collector-x", "a3-1", tolerations=EVERYTHING),
        _default_class("standard-rwo", "pd.csi.storage.gke.io"),
        resource_quota("research/gpus", {f"requests.{GPU}": 19, "requests.cpu": 400}),
        pod("research/train", "a3-1", {GPU: 8}, image="us-docker.pkg.dev/corp/ml/train:1", tolerations=TOLERATES_GPUS),
        pod("students/notebook", "notebooks-1", {GPU: 1}, tolerations=TOLERATES_GPUS),
        *ROLES,
        binding("research/people", "owner", "research@corp.example"),
    ]
    taints = {"taints": [f"{GPU}=present:NoSchedule"]}

    def found_by(machine, card, most):
        return {"selector": {TYPE: machine, "cloud.google.com/gke-accelerator": card}, "nodes": {"min": 0, "max": most}}

    expected = {
        "existing": {
            "distribution": "gke",
            "storageClass": "standard-rwo",
            "dns": ["169.254.20.10"],
            "workloadIdentity": True,
            "installed": ["device-plugin"],
        },
        "pools": {
            "a100-mig": {"hardware": {"gpu": "A100-SXM-40GB", "gpus": 2, "cpu": 24, "memory": "170Gi"}}
            | found_by("a2-highgpu-2g", "nvidia-tesla-a100", 1)
            | {"sharing": {"mig": {"1g.5gb": 7}, "existing": True, "resource": GPU}, **taints},
            "h100": {"hardware": {"gpu": "H100-SXM-80GB", "gpus": 8, "cpu": 207, "memory": "1872Gi"}, **taints}
            | found_by("a3-highgpu-8g", "nvidia-h100-80gb", 2),
            "l4-shared": {"hardware": {"gpu": "L4", "gpus": 2, "cpu": 24, "memory": "96Gi"}}
            | found_by("g2-standard-24", "nvidia-l4", 1)
            | {"sharing": {"timeSlicing": 4, "existing": True, "resource": GPU}, **taints},
        },
        "teams": {
            # The cap of 19 is half of the 14 + 16 + 8 devices, and above any one pool's.
            "research": WARN
            | {
                "groups": {"research@corp.example": "engineer"},
                "quota": {"a100-mig": 7, "h100": 8, "l4-shared": 4},
                "limits": {"cpu": 400},
            },
            "students": WARN | {"quota": {"l4-shared": 0}},
        },
        "monitoring": False,
    }
    return Shape(objects, expected, set())


def _eks():
    def eks(name, machine, group, offers=None, **more):
        return node(name, {TYPE: machine} | group, offers, kubelet="v1.34.1-eks-113cf36", **more)

    managed, karpenter = "eks.amazonaws.com/nodegroup", {"karpenter.sh/nodepool": "gpu"}
    p5 = {GPU: 8, "vpc.amazonaws.com/efa": 32}
    registry = "602401143452.dkr.ecr.us-west-2.amazonaws.com/eks"

    def volcano(kind, name, **spec):
        return thing("scheduling.volcano.sh/v1beta1", kind, name, spec=spec)

    objects = [
        eks("ip-10-0-0-1", "m6i.xlarge", {managed: "system"}, cpu=4, memory="16Gi"),
        eks("ip-10-0-0-2", "r6i.8xlarge", {managed: "data"}, cpu=32, memory="256Gi"),
        *(eks(f"ip-10-0-1-{n}", "p5.48xlarge", {managed: "train"}, p5, cpu=192, memory="2Ti") for n in (1, 2)),
        eks(
            "ip-10-0-2-1",
            "g5.xlarge",
            karpenter,
            {GPU: 1},
            cpu=4,
            memory="16Gi",
            taints=["karpenter.sh/disrupted:NoSchedule"],
        ),
        eks("ip-10-0-3-1", "trn1.32xlarge", {managed: "trn"}, {"aws.amazon.com/neuron": 16}),
        controller("nvidia-device-plugin/plugin", "nvcr.io/nvidia/k8s-device-plugin:v0.17.1", "DaemonSet"),
        controller("kube-system/karpenter", "public.ecr.aws/karpenter/controller:1.8.0"),
        controller("kube-system/efa", f"{registry}/aws-efa-k8s-device-plugin:v0.5.7", "DaemonSet"),
        controller("volcano-system/volcano-scheduler", "docker.io/volcanosh/vc-scheduler:v1.12.0"),
        controller("edge/proxy", "docker.io/traefik:3", account="proxy"),
        binding("proxy", "view", {"kind": "ServiceAccount", "namespace": "edge", "name": "proxy"}),
        pod("edge/proxy-x", "ip-10-0-0-1"),
        pod("default/try", "ip-10-0-2-1", {GPU: 1}, tolerations=TOLERATES_GPUS),
        volcano("Queue", "speech", deserved={GPU: 8}, capability={GPU: 12}),
        volcano("PodGroup", "speech/train", queue="speech"),
    ]
    expected = {
        "existing": {
            "distribution": "eks",
            "installed": [
                {"device-plugin": {"namespace": "nvidia-device-plugin"}},
                "aws-efa-k8s-device-plugin",
                "karpenter",
            ],
        },
        "pools": {
            "a10g": {
                "hardware": {"gpu": "A10G", "gpus": 1, "cpu": 4, "memory": "16Gi"},
                "selector": {TYPE: "g5.xlarge"},
                "nodes": {"min": 0, "max": 1},
                "queued": False,
            },
            "cpu-r6i-8xlarge": {
                "hardware": {"cpu": 32, "memory": "256Gi"},
                "selector": {TYPE: "r6i.8xlarge"},
                "nodes": 1,
                "queued": False,
            },
            "h100": {
                "hardware": {"gpu": "H100-SXM-80GB", "gpus": 8, "cpu": 192, "memory": "2Ti"},
                "selector": {TYPE: "p5.48xlarge"},
                "nodes": 2,
                "fabric": {"kind": "efa", "devices": 32},
            },
        },
        "teams": {"speech": WARN | {"quota": {"h100": 8}, "borrowingLimit": {"h100": 4}}},
        "monitoring": False,
        "validation": {"skip": ["gpu-isolation"]},
    }
    return Shape(objects, expected, {"ip-10-0-3-1", "volcano", "speech", "default", "edge"})


def _openshift():
    """Flavors that choose their nodes by a taint, and queues that several projects share."""
    old, cards = (
        "v1beta1",
        {"a100": "NVIDIA-A100-SXM4-40GB", "v100": "Tesla-V100-PCIE-32GB", "h100": "NVIDIA-H100-80GB-HBM3"},
    )

    def rhcos(name, kind="worker", card=None, count=0, mib=0):
        labels = {"node.openshift.io/os_id": "rhcos", f"node-role.kubernetes.io/{kind}": ""}
        gpus, taints = (discovered(card, count, mib), [f"{GPU}.product={card}:NoSchedule"]) if card else ({}, [])
        return node(name, labels | gpus, {GPU: count} if card else {}, taints=taints)

    def flavor(name):
        toleration = {"key": f"{GPU}.product", "operator": "Equal", "value": cards[name], "effect": "NoSchedule"}
        return kueue("ResourceFlavor", name, old, tolerations=[toleration])

    objects = [
        rhcos("ctl-0", "master"),
        rhcos("infra-0", "infra"),
        rhcos("wrk-0"),
        *(rhcos(f"wrk-{n}", card=cards["v100"], count=1, mib=32768) for n in range(1, 7)),
        rhcos("wrk-7", card=cards["a100"], count=4, mib=40960),
        controller("nvidia-gpu-operator/gpu-operator", "nvcr.io/nvidia/gpu-operator@sha256:" + "1" * 64),
        controller(
            "openshift-kueue-operator/kueue-controller-manager",
            "registry.redhat.io/kueue/kueue-rhel9@sha256:" + "2" * 64,
        ),
        controller(
            "openshift-monitoring/prometheus-operator",
            "quay.io/openshift-release-dev/ocp-v4.0-art-dev@sha256:" + "3" * 64,
            container="prometheus-operator",
        ),
        thing(
            "monitoring.coreos.com/v1",
            "Prometheus",
            "openshift-monitoring/k8s",
            spec={"serviceMonitorSelector": {}, "ruleSelector": {}},
        ),
        pod("nvidia-gpu-operator/driver-x", "wrk-1", tolerations=EVERYTHING),
        *map(flavor, cards),
        *(
            cluster_queue(name, {name: {GPU: gpus, "cpu": 20}}, old)
            for name, gpus in (("v100", 5), ("a100", 1), ("h100", 0))
        ),
        *(local_queue(project, name, old) for project in ("cs101", "ds210") for name in cards),
        *ROLES,
        binding("cs101/students", "owner", "cs101", {"kind": "User", "name": "teacher"}),
        binding("cs101/pull", "reader", "system:serviceaccounts:cs101"),
    ]

    def pool(name, card, gpus, nodes):
        return {
            "hardware": {"gpu": card, "gpus": gpus, "cpu": 64, "memory": "512Gi"},
            "selector": {f"{GPU}.product": cards[name], f"{GPU}.count": str(gpus)},
            "nodes": nodes,
            "taints": [f"{GPU}.product={cards[name]}:NoSchedule"],
        }

    expected = {
        "existing": {"distribution": "openshift", "installed": ["gpu-operator", "kueue"]},
        "pools": {"a100-pool": pool("a100", "A100-SXM-40GB", 4, 1), "v100-pool": pool("v100", "V100-PCIe-32GB", 1, 6)},
        "teams": {
            "cs101": WARN
            | {
                "groups": {"cs101": "engineer"},
                "quota": {"a100-pool": 1, "v100-pool": 3},
                "borrowingLimit": {"a100-pool": 0, "v100-pool": 2},
            },
            "ds210": WARN
            | {"quota": {"a100-pool": 0, "v100-pool": 2}, "borrowingLimit": {"a100-pool": 1, "v100-pool": 3}},
        },
        "monitoring": False,
        "waivers": {"own-gpu-operator": "At adoption, the nodes had these taints, and the GPUs' pods tolerated them."},
    }
    return Shape(
        objects, expected, {"kueue", "v100", "a100", "openshift-monitoring/k8s", "cs101"}, ("validation-image",)
    )


SHAPES = {"kubeadm": _kubeadm(), "gke": _gke(), "eks": _eks(), "openshift": _openshift()}


def expected_for(name, context):
    expected = SHAPES[name].expected
    return {"name": context} | expected | {"existing": {"context": context} | expected["existing"]}
