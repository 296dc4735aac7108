"""Hypothesis strategies for clusters."""

from copy import deepcopy

from hypothesis import strategies as st

from gpuyard.policies.review import review
from gpuyard.spec.catalog import GPUS, instance_type, instance_type_names
from gpuyard.spec.findings import errors
from gpuyard.spec.loading.paths import locate

REGION = "us-west-2"
ZONES = ["us-west-2a", "us-west-2b"]
# Awkward names: the longest, some that YAML or Kubernetes could misread, and those of the platform's own parts.
NAMES = st.sampled_from(["a", "a-b", "x" * 30, "0", "1e3", "true", "nodes", "efs", "ebs", "karpenter", "access", "gpu"])
TAINTS = [
    "team=a:NoExecute",
    "example.com/held:NoSchedule",
    "soft=1:PreferNoSchedule",
    f"{'k' * 63}={'v' * 63}:NoSchedule",
]


def maps(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


def one_of(*values):
    return st.sampled_from(values)


def _sharing(gpu):
    ways = [st.none(), maps({"timeSlicing": st.integers(2, 64)}), maps({"mps": st.integers(2, 48)})]
    if gpu and gpu.mig:
        layout = st.dictionaries(st.sampled_from(sorted(gpu.mig)), st.integers(1, 2), min_size=1, max_size=2)
        ways.insert(0, maps({"mig": layout}, timeSlicing=st.just(2)))
    return st.one_of(ways) if gpu else st.none()


def _any_pool(gpu):
    return {
        "sharing": _sharing(gpu),
        "taints": st.lists(st.sampled_from(TAINTS), max_size=3),
        "labels": st.dictionaries(one_of("rack", "example.com/tier"), one_of("", "1.30", "no", "v" * 63)),
        "dra": st.booleans(),
        "packed": st.booleans(),
        "queued": st.booleans(),
        "topology": one_of(["rack"], ["spine", "rack"]),
    }


@st.composite
def eks_pools(draw):
    with_gpus = draw(one_of(True, True, False))
    kind = instance_type(draw(one_of(*(n for n in instance_type_names() if bool(instance_type(n).gpu) == with_gpus))))
    nodes = one_of(1, 2, 0, {"min": 0, "max": 3}, {"min": 1, "max": 125})
    more = {
        "fabric": st.just("efa" if kind.efa_cards else None),
        "provisioner": one_of("karpenter", "managed"),
        "capacity": one_of("spot", {"reservation": "cr-0123456789abcdef0"}, {"market": "spot", "fallback": True}),
        "disk": one_of("100Gi", "1.5T", "2048Gi"),
        "userData": one_of("echo '${x}' \"é\"\n--", "#cloud-config\n{}"),
    }
    required = {"instanceType": st.just(kind.name), "nodes": nodes, "zone": st.sampled_from(ZONES)}
    return draw(maps(required, **_any_pool(kind.gpu), **more))


@st.composite
def existing_pools(draw):
    gpu = draw(one_of(*GPUS.values(), None))
    hardware = {"gpu": gpu and gpu.name, "gpus": draw(one_of(8, 1)) if gpu else 0, "cpu": 64, "memory": "1000G"}
    nodes = st.lists(st.integers(0, 999).map("node-{}.lab".format), min_size=1, max_size=3, unique=True)
    fabric = maps(
        {"kind": one_of("infiniband", "roce"), "interfaces": one_of(["ib0"], ["ens1", "ens2.100", "ens3"])},
        vfs=one_of(1, 127),
        addresses=st.integers(0, 255).map("10.{}.0.0/16".format),
    )
    return draw(maps({"hardware": st.just(hardware), "nodes": nodes}, fabric=fabric, **_any_pool(gpu)))


def _teams(pools, stores):
    def by(names, values):
        return st.dictionaries(st.sampled_from(sorted(names)), values, min_size=1) if names else st.just({})

    return maps(
        {"quota": by(pools, one_of("33.3%", 1, 0, "50%"))},
        groups=by(["ml", "oidc:ML Team/é"], one_of("scientist", "engineer", "viewer")),
        volumes=by(stores, one_of("read", "write")),
        borrow=st.booleans(),
        borrowingLimit=by(pools, one_of(0, "10%")),
        lendingLimit=by(pools, one_of(0, "10%")),
        weight=one_of(0.001, 2.5, 1000),
        podSecurity=st.just("restricted"),
        egress=one_of([{"cidr": "0.0.0.0/0", "ports": [443]}], [{"namespace": "default"}]),
    )


@st.composite
def clusters(draw):
    """Clusters with likely values in unlikely combinations, many of which `check` refuses."""
    nfs = {"kind": "nfs", "server": "nas.example", "path": "/a b", "size": "4.8T"}
    if draw(st.booleans()):
        site, pool = {"existing": {"context": "lab", "distribution": draw(one_of("kubeadm", "rke2"))}}, existing_pools()
        store = st.just(nfs)
    else:
        site, pool = {"eks": {"zones": ZONES}}, eks_pools()
        lustre = {"kind": "lustre", "size": "1200Gi", "zone": ZONES[0]}
        store = one_of({"kind": "efs"}, {"kind": "s3"}, {"kind": "ebs", "type": "io2"}, lustre, nfs)
    pools = draw(st.dictionaries(NAMES, pool, min_size=2, max_size=4))
    stores = draw(st.dictionaries(NAMES, store, max_size=2))
    teams = draw(st.dictionaries(NAMES, _teams(pools, stores), min_size=1, max_size=2))
    return {"name": draw(NAMES), **site, "pools": pools, "storage": stores, "teams": teams}


def accepted(raw):
    """The cluster that is left when whatever `check` refuses is taken out; None if that does not help."""
    raw = deepcopy(raw)
    while found := errors((result := review(raw, REGION)).findings):
        keys = locate(raw, found[0].path)[0]
        if len(keys) < 2:
            return None
        section = raw
        for key in keys[:-1]:
            section = section[key]
        del section[keys[-1]]
    return result.cluster
