"""Edits of the onprem stack, one for each kind of RDMA fabric."""

_ADDRESSES = {"pools.dgx.fabric.addresses": "192.168.0.0/16"}
_ROCE = _ADDRESSES | {"pools.dgx.fabric.kind": "roce", "pools.dgx.fabric.mtu": 9000}

FABRICS = {
    "ipoib": _ADDRESSES,
    "roce": _ROCE,
    "infiniband-sriov": _ADDRESSES | {"pools.dgx.fabric.vfs": 8},
    "roce-sriov": _ROCE | {"pools.dgx.fabric.vfs": 8},
}
