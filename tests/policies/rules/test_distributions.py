import pytest

from support.distributions import resolved, reviewed
from support.reviewing import found

UWM = {"monitoring": {"existing": {"namespace": "openshift-user-workload-monitoring"}}}
PLUGIN = {"existing.installed": "device-plugin"}
SPOT = {"pools.a100.selector": {"kubernetes.azure.com/scalesetpriority": "spot"}}
USUAL = {"no-receivers", "quota-empty"}


def findings(distribution, edits, severity):
    every = reviewed(distribution, edits).findings
    return {(each.rule, each.path) for each in every if each.severity == severity and each.rule not in USUAL}


@pytest.mark.parametrize(
    ("distribution", "edits", "driver", "toolkit", "installs"),
    [
        ("openshift", {"existing.installed": None}, "operator", "operator", set()),
        ("gke", {}, "host", "host", set()),
        ("gke", {"existing.toolkit": "operator"}, "host", "operator", {"gpu-operator"}),
        ("gke", {"existing.driver": "operator"}, "operator", "operator", {"gpu-operator"}),
        ("aks", {}, "host", "host", {"gpu-operator", "gpu-isolation"}),
        ("aks", {"existing.driver": "operator"}, "operator", "operator", {"gpu-operator"}),
        ("aks", {"existing.distribution": "EKS"}, "host", "host", {"gpu-operator", "gpu-isolation"}),
        ("aks", PLUGIN | {"existing.distribution": "other"}, "host", "host", set()),
    ],
)
def test_gpuyard_installs_only_what_the_nodes_lack(distribution, edits, driver, toolkit, installs):
    cluster = resolved(distribution, edits)
    assert (cluster.site.nodes.driver, cluster.site.nodes.toolkit) == (driver, toolkit)
    assert {key for key in cluster.addons if key.startswith("gpu-")} == installs


@pytest.mark.parametrize(
    ("edits", "asked"),
    [({}, True), ({"existing.toolkit": "host"}, False), ({"existing.installed": ["gpu-operator"]}, False)],
)
def test_containerds_paths_are_asked_for_only_if_gpuyard_installs_the_toolkit(edits, asked):
    assert (("site", "existing.containerd") in found("onprem", {"existing.distribution": "other"} | edits)) == asked


@pytest.mark.parametrize(
    ("installed", "namespace"),
    [
        ("Kueue", "openshift-kueue-operator"),
        (["keda", {"kueue": {"namespace": " batch "}}], "batch"),
        ({"kueue": True}, "openshift-kueue-operator"),
        ({"kueue": False}, "kueue-system"),
    ],
)
def test_installed_is_a_name_a_list_or_a_map(installed, namespace):
    assert resolved("openshift", {"existing.installed": installed}).addons_in_use["kueue"].namespace == namespace


@pytest.mark.parametrize(
    ("installed", "said"),
    [
        (["kueu"], "kueue"),
        ([{"name": "kueue", "namespace": "batch"}], "{kueue: {namespace: NAME}"),
        ({"kueue": "batch"}, "kueue: {namespace: NAME}"),
        ({"kueue": {"namespace": "Not valid"}}, "not the name of a namespace"),
        ({"kueue": {"namspace": "batch"}}, "namespace"),
        (["gpu-operator", "device-plugin"], "list only `gpu-operator`"),
        ([7], "7 is not the name"),
    ],
)
def test_a_mistake_in_installed_is_named(installed, said):
    (error,) = (
        each for each in reviewed("aks", {"existing.installed": installed}).findings if each.severity == "error"
    )
    assert error.path.startswith("existing.installed")
    assert said in f"{error.message} {error.fix}"


@pytest.mark.parametrize(
    ("distribution", "edits", "expected"),
    [
        ("gke", {"pools.l4.sharing": {"timeSlicing": 2}}, ("device-plugin", "pools.l4.sharing")),
        ("gke", {"pools.l4.dra": True}, ("device-plugin", "pools.l4.dra")),
        ("gke", {"existing.driver": "operator", "existing.toolkit": "host"}, ("distribution", "existing.toolkit")),
        ("aks", SPOT, ("distribution", "pools.a100.taints")),
        ("openshift", UWM | {"health": True}, ("distribution", "health")),
        (
            "openshift",
            {"pools.h100.fabric": {"kind": "infiniband", "interfaces": ["ib0"]}},
            ("distribution", "pools.h100.fabric"),
        ),
    ],
)
def test_what_cannot_work_is_refused(distribution, edits, expected):
    assert findings(distribution, edits, "error") == {expected}


@pytest.mark.parametrize(
    ("distribution", "edits", "expected"),
    [
        ("openshift", {}, set()),
        ("openshift", UWM, {("openshift-monitoring", "monitoring.existing")}),
        ("gke", {}, {("gpu-metrics-missing", "monitoring")}),
        ("gke", {"monitoring": False, "pools.l4.sharing": {"timeSlicing": 2, "existing": True}}, set()),
        ("aks", {}, set()),
        ("aks", SPOT | {"pools.a100.taints": ["kubernetes.azure.com/scalesetpriority=spot:NoSchedule"]}, set()),
        ("aks", {"existing.cdi": None}, {("cdi-unknown", "existing.cdi")}),
        ("aks", {"existing.workloadIdentity": True}, {("no-effect", "existing.workloadIdentity")}),
        ("aks", PLUGIN | {"monitoring": False}, {("device-plugin-setup", "existing.installed")}),
    ],
)
def test_what_gpuyard_leaves_to_the_owner_is_a_warning(distribution, edits, expected):
    assert (findings(distribution, edits, "error"), findings(distribution, edits, "warning")) == (set(), expected)
