"""The Network Operator's objects for one pool: virtual functions, address pools and Multus networks."""

import json
from typing import Any

from gpuyard.components.kubernetes import Manifest, manifest
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.names import POOL_LABEL
from gpuyard.spec.resolved.fabric import NETWORK_NAMESPACE, Fabric

_NAMESPACE = CHARTS["network-operator"].namespace
_SRIOV = "sriovnetwork.openshift.io/v1"


def sriov_policies(pool: str, fabric: Fabric) -> list[Manifest]:
    """One SriovNetworkNodePolicy for each interface, so that a pod can request a virtual function of each."""
    if not fabric.spec.vfs:
        return []
    common = {
        "nodeSelector": {POOL_LABEL: pool},
        "deviceType": "netdevice",
        "isRdma": True,
        "linkType": "IB" if fabric.spec.kind == "infiniband" else "ETH",
        "numVfs": fabric.spec.vfs,
        **_mtu(fabric),
    }
    return [
        manifest(
            _SRIOV,
            "SriovNetworkNodePolicy",
            f"{pool}-{rail}",
            _NAMESPACE,
            spec=common | {"resourceName": resource, "nicSelector": {"vendor": "15b3", "pfNames": [interface]}},
        )
        for rail, (interface, resource) in enumerate(zip(fabric.spec.interfaces, _resources(fabric), strict=True))
    ]


def address_pools(pool: str, fabric: Fabric) -> list[Manifest]:
    """One IPPool for each of the fabric's networks, from which pods get their addresses."""
    on_pool = {"nodeSelectorTerms": [{"matchExpressions": [{"key": POOL_LABEL, "operator": "In", "values": [pool]}]}]}
    return [
        manifest(
            "nv-ipam.nvidia.com/v1alpha1",
            "IPPool",
            network,
            _NAMESPACE,
            spec={"subnet": str(subnet), "perNodeBlockSize": fabric.addresses_per_node, "nodeSelector": on_pool},
        )
        for network, subnet in zip(fabric.networks, fabric.subnets, strict=True)
    ]


def networks(fabric: Fabric) -> list[Manifest]:
    """The objects from which the operator makes one Multus network for each interface."""
    return [_network(fabric, rail) for rail in range(len(fabric.networks))]


def _network(fabric: Fabric, rail: int) -> Manifest:
    name, infiniband = fabric.networks[rail], fabric.spec.kind == "infiniband"
    spec: dict[str, Any] = {
        "networkNamespace": NETWORK_NAMESPACE,
        "ipam": json.dumps({"type": "nv-ipam", "poolName": name}),
    }
    if fabric.spec.vfs:
        spec |= {"resourceName": _resources(fabric)[rail], "linkState": "enable"}
        return manifest(_SRIOV, "SriovIBNetwork" if infiniband else "SriovNetwork", name, _NAMESPACE, spec=spec)
    spec["master"] = fabric.spec.interfaces[rail]
    if infiniband:
        return manifest("mellanox.com/v1alpha1", "IPoIBNetwork", name, spec=spec)
    return manifest("mellanox.com/v1alpha1", "MacvlanNetwork", name, spec=spec | {"mode": "bridge", **_mtu(fabric)})


def _resources(fabric: Fabric) -> list[str]:
    """The fabric's resource names without their prefix, which the SR-IOV operator adds."""
    return [resource.partition("/")[2] for resource in fabric.devices]


def _mtu(fabric: Fabric) -> dict[str, int]:
    return {"mtu": fabric.spec.mtu} if fabric.spec.mtu else {}
