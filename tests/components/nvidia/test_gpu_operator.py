import pytest
import yaml

from gpuyard.components.nvidia.dra import DraDriver
from gpuyard.components.nvidia.gpu_operator import GpuOperator
from support.rendering import rendered_program
from support.stacks import cluster

GPU_TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
FAULTY_TOLERATION = {"key": "gpuyard.io/faulty", "operator": "Exists", "effect": "NoSchedule"}


def values_of(stack, edits=None, component=GpuOperator, chart="gpu-operator"):
    resolved = cluster(stack, edits)
    pools, spec = list(resolved.pools.values()), resolved.spec
    resources = rendered_program(lambda: component("it", pools, existing=spec.existing, settings=spec))
    return resources.release(chart)["inputs"]["values"]


def plugin_file(stack, pool, edits=None):
    """What the pool's nodes load: the file that their label selects."""
    label = cluster(stack, edits).pools[pool].labels["nvidia.com/device-plugin.config"]
    return yaml.safe_load(values_of(stack, edits)["devicePlugin"]["config"]["data"][label])


def test_on_eks_the_ami_brings_the_driver_and_the_toolkit():
    values = values_of("dev")
    assert (values["driver"], values["toolkit"]) == ({"enabled": False}, {"enabled": False})


def test_a_host_with_its_own_driver_keeps_it():
    values = values_of("onprem", {"existing.driver": "host", "existing.toolkit": "host"})
    assert (values["driver"], values["toolkit"]) == ({"enabled": False}, {"enabled": False})
    assert values_of("onprem")["driver"]["enabled"]


def test_a_driver_upgrade_may_evict_bare_pods_and_those_with_shared_memory():
    assert values_of("onprem")["driver"]["upgradePolicy"]["gpuPodDeletion"] == {"deleteEmptyDir": True, "force": True}


@pytest.mark.parametrize("distribution", ["k3s", "rke2"])
def test_the_toolkit_is_told_where_ranchers_containerd_is(distribution):
    env = values_of("onprem", {"existing.distribution": distribution})["toolkit"]["env"]
    assert {each["name"]: each["value"] for each in env} == {
        "ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED": "false",
        "CONTAINERD_SOCKET": "/run/k3s/containerd/containerd.sock",
        "CONTAINERD_CONFIG": f"/var/lib/rancher/{distribution}/agent/etc/containerd/config.toml",
    }


def test_operands_and_feature_discovery_tolerate_every_taint_of_a_gpu_pool():
    values = values_of("dev", {"pools.train.taints": ["team=a:NoExecute"]})
    for tolerations in (values["daemonsets"]["tolerations"], values["node-feature-discovery"]["worker"]["tolerations"]):
        assert GPU_TOLERATION in tolerations
        assert {"key": "team", "operator": "Exists", "effect": "NoExecute"} in tolerations


@pytest.mark.parametrize(("stack", "edits"), [("dev", None), ("onprem", {"existing.driver": "host"})])
def test_a_node_tainted_as_faulty_gets_its_devices_back(stack, edits):
    values = values_of(stack, edits)
    assert FAULTY_TOLERATION in values["daemonsets"]["tolerations"]
    assert FAULTY_TOLERATION in values["node-feature-discovery"]["worker"]["tolerations"]


def test_the_drivers_pods_tolerate_only_the_pools_taints_since_another_list_would_restart_them():
    assert values_of("onprem")["daemonsets"]["tolerations"] == [GPU_TOLERATION]


@pytest.mark.parametrize(("stack", "strategy"), [("dev", "mixed"), ("prod", "mixed"), ("onprem", "none")])
def test_the_mig_strategy_is_one_that_the_cluster_policy_allows(stack, strategy):
    assert values_of(stack)["mig"] == {"strategy": strategy}


def test_shares_are_renamed_and_a_pod_gets_at_most_one():
    assert plugin_file("dev", "notebooks")["sharing"] == {
        "timeSlicing": {
            "renameByDefault": True,
            "failRequestsGreaterThanOne": True,
            "resources": [{"name": "nvidia.com/gpu", "replicas": 4}],
        }
    }


def test_mps_and_mig_live_side_by_side_because_each_node_has_its_own_strategy():
    edits = {"pools.notebooks.sharing": {"mps": 4}}
    assert values_of("dev", edits)["mig"] == {"strategy": ""}
    assert plugin_file("dev", "serve", edits) == {"version": "v1", "flags": {"migStrategy": "mixed"}}
    assert plugin_file("dev", "notebooks", edits)["flags"] == {"migStrategy": "none"}
    assert plugin_file("dev", "notebooks", edits)["sharing"]["mps"]["resources"][0]["replicas"] == 4


def test_time_slicing_on_mig_names_every_profile():
    sharing = plugin_file("prod", "serve", {"pools.serve.sharing.timeSlicing": 2})["sharing"]
    assert [each["name"] for each in sharing["timeSlicing"]["resources"]] == [
        "nvidia.com/mig-1g.10gb",
        "nvidia.com/mig-2g.20gb",
        "nvidia.com/mig-3g.40gb",
    ]


def test_every_mig_label_selects_a_layout_that_the_manager_has():
    layouts = yaml.safe_load(values_of("prod")["migManager"]["config"]["data"]["config.yaml"])["mig-configs"]
    selected = {
        name: layouts[cluster("prod").pools[name].labels["nvidia.com/mig.config"]] for name in ("serve", "train")
    }
    assert selected == {
        "serve": [{"devices": "all", "mig-enabled": True, "mig-devices": {"3g.40gb": 1, "2g.20gb": 1, "1g.10gb": 2}}],
        "train": [{"devices": "all", "mig-enabled": False}],
    }


def test_editing_a_layout_renames_its_config_map_which_restarts_its_reader():
    before = values_of("dev")
    replicas = values_of("dev", {"pools.notebooks.sharing.timeSlicing": 8})
    slices = values_of("dev", {"pools.serve.sharing.mig": {"3g.40gb": 2}, "teams": None})
    assert replicas["devicePlugin"]["config"]["name"] != before["devicePlugin"]["config"]["name"]
    assert slices["migManager"]["config"]["name"] != before["migManager"]["config"]["name"]


def test_a_new_pool_that_shares_like_another_restarts_nothing():
    more = {"instanceType": "g6.xlarge", "nodes": 1, "sharing": {"timeSlicing": 4}}
    assert values_of("dev", {"pools.more": more}) == values_of("dev")


def test_beside_efa_the_gpu_plugin_leaves_rdma_devices_alone():
    assert values_of("dev")["devicePlugin"]["env"] == [{"name": "MOFED_ENABLED", "value": "false"}]


def test_overrides_are_merged_last_and_keep_their_siblings():
    values = values_of("onprem", {"charts.gpu-operator.values.driver.version": "580.1"})
    assert (values["driver"]["enabled"], values["driver"]["version"]) == (True, "580.1")


@pytest.mark.parametrize(("driver", "root"), [("operator", "/run/nvidia/driver"), ("host", "/")])
def test_the_dra_driver_runs_only_on_its_pools_and_finds_the_gpu_driver(driver, root):
    edits = {"pools.dgx.dra": True, "existing.driver": driver}
    values = values_of("onprem", edits, DraDriver, "nvidia-dra-driver")
    pools = cluster("onprem", edits).pools
    selector = values["kubeletPlugin"]["nodeSelector"].items()
    assert [name for name, pool in pools.items() if selector <= pool.labels.items()] == ["dgx"]
    assert values["kubeletPlugin"]["tolerations"] == [FAULTY_TOLERATION, GPU_TOLERATION]
    assert values["nvidiaDriverRoot"] == root
