import json

import pytest

from gpuyard.components.nvidia.network_operator import NetworkOperator
from support.fabrics import FABRICS
from support.rendering import rendered_program
from support.stacks import cluster


def resources_of(edits=None):
    resolved = cluster("onprem", edits)
    return rendered_program(lambda: NetworkOperator("it", [resolved.pools["dgx"]], resolved.spec.existing))


def policy_of(edits=None):
    return resources_of(edits).one("NicClusterPolicy")["inputs"]["spec"]


def test_there_is_one_policy_with_the_only_name_that_the_operator_reads():
    resources = resources_of()
    policy = resources.one("NicClusterPolicy")
    assert policy["inputs"]["metadata"] == {"name": "nic-cluster-policy"}
    assert resources.depends(policy, resources.release("network-operator"))


def test_the_operator_brings_no_second_feature_discovery():
    assert resources_of().release("network-operator")["inputs"]["values"]["nfd"] == {"enabled": False}


def test_shared_rdma_selects_the_declared_interfaces_under_the_name_that_the_pool_expects():
    (shared,) = json.loads(policy_of()["rdmaSharedDevicePlugin"]["config"])["configList"]
    assert shared == {"resourceName": "dgx", "rdmaHcaMax": 63, "selectors": {"ifNames": ["ibp24s0", "ibp64s0"]}}
    assert cluster("onprem").pools["dgx"].fabric.devices == {"rdma/dgx": 63}


def test_operands_tolerate_the_pools_taints_and_stay_on_its_nodes():
    policy = policy_of({"pools.dgx.taints": ["team=a:NoExecute"]})
    assert [each["key"] for each in policy["tolerations"]] == ["gpuyard.io/faulty", "nvidia.com/gpu", "team"]
    (term,) = policy["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
    assert term["matchExpressions"] == [{"key": "gpuyard.io/pool", "operator": "In", "values": ["dgx"]}]


def test_a_host_with_its_own_nic_driver_keeps_it():
    assert policy_of()["ofedDriver"]["image"] == "doca-driver"
    assert "ofedDriver" not in policy_of({"existing.nicDriver": "host"})


def test_multus_comes_only_with_addresses():
    assert "secondaryNetwork" not in policy_of()
    assert set(policy_of(FABRICS["roce"])["secondaryNetwork"]) == {"multus", "cniPlugins"}
    assert set(policy_of(FABRICS["ipoib"])["secondaryNetwork"]) == {"multus", "cniPlugins", "ipoib"}


@pytest.mark.parametrize(
    ("fabric", "kind"),
    [
        ("ipoib", "IPoIBNetwork"),
        ("roce", "MacvlanNetwork"),
        ("infiniband-sriov", "SriovIBNetwork"),
        ("roce-sriov", "SriovNetwork"),
    ],
)
def test_each_interface_gets_the_network_that_pods_name_with_addresses_of_its_own(fabric, kind):
    resources = resources_of(FABRICS[fabric])
    networks = [each["inputs"] for each in resources.of(kind)]
    attached = cluster("onprem", FABRICS[fabric]).pools["dgx"].fabric.annotations["k8s.v1.cni.cncf.io/networks"]
    assert attached == ",".join(f"{each['spec']['networkNamespace']}/{each['metadata']['name']}" for each in networks)
    subnets = {each["inputs"]["metadata"]["name"]: each["inputs"]["spec"]["subnet"] for each in resources.of("IPPool")}
    used = [subnets[json.loads(each["spec"]["ipam"])["poolName"]] for each in networks]
    assert used == ["192.168.0.0/17", "192.168.128.0/17"]


def test_address_pools_wait_for_the_operand_that_brings_their_crd():
    resources = resources_of(FABRICS["roce"])
    policy = resources.one("NicClusterPolicy")
    # The wait is for one state, since the policy's driver may never count as ready. The state's name is from
    # pkg/state/state_nv_ipam_cni.go.
    awaited = 'jsonpath={.status.appliedStates[?(@.name=="state-nv-ipam-cni")].state}=ready'
    assert policy["inputs"]["metadata"]["annotations"]["pulumi.com/waitFor"] == awaited
    assert all(resources.depends(each, policy) for each in resources.of("IPPool"))


def test_sriov_makes_functions_on_each_interface_in_place_of_sharing():
    resources = resources_of(FABRICS["roce-sriov"])
    policies = [each["inputs"]["spec"] for each in resources.of("SriovNetworkNodePolicy")]
    assert [
        (each["nicSelector"]["pfNames"], each["numVfs"], each["mtu"], each["resourceName"]) for each in policies
    ] == [
        (["ibp24s0"], 8, 9000, "rdma_dgx_0"),
        (["ibp64s0"], 8, 9000, "rdma_dgx_1"),
    ]
    assert resources.release("network-operator")["inputs"]["values"]["sriovNetworkOperator"] == {"enabled": True}
    assert "rdmaSharedDevicePlugin" not in resources.one("NicClusterPolicy")["inputs"]["spec"]


def test_doca_may_unload_the_storage_modules_that_rdma_core_loads_at_boot():
    assert policy_of()["ofedDriver"]["env"] == [{"name": "UNLOAD_STORAGE_MODULES", "value": "true"}]
