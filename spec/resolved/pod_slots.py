"""How many of teams' pods one node of a pool can run, whatever they ask for."""

from typing import NamedTuple

from gpuyard.spec.catalog import InstanceType
from gpuyard.spec.resolved.pool import Pool

_KUBELET_DEFAULT = 110
_LARGE_NODE_VCPUS, _LARGE_NODE_PODS = 30, 250
# Our allowance for a GPU node's DaemonSets: the network's, the storage drivers', the GPU Operator's and the exporters.
_DAEMON_PODS = 10
# Those DaemonSets that use the node's own network, as the VPC CNI and kube-proxy do, need no address.
_HOST_NETWORK_PODS = 2
# With `health`, EKS's node monitoring agent, which uses the node's network, and its DCGM server, which does not.
_AGENT_PODS, _AGENT_ADDRESSES = 2, 1


class PodSlots(NamedTuple):
    """The number of pods that teams can run on a node, and the limit that decides it."""

    for_teams: int
    limit: str
    """A clause for messages that says how many pods the node can run, and why."""


def pod_slots(pool: Pool) -> PodSlots:
    """The pod slots of the pool's instance type that has the fewest, or the kubelet's default."""
    if not pool.instance_types:
        return _less_daemons(_KUBELET_DEFAULT, f"a kubelet runs {_KUBELET_DEFAULT} pods unless `maxPods` is raised")
    return min(slots for each in pool.instance_types for slots in _on_eks(each, pool))


def _on_eks(instance: InstanceType, pool: Pool) -> list[PodSlots]:
    cap = _KUBELET_DEFAULT if instance.vcpus < _LARGE_NODE_VCPUS else _LARGE_NODE_PODS
    pods = min(instance.max_pods, cap)
    agent_pods, agent_addresses = (_AGENT_PODS, _AGENT_ADDRESSES) if pool.health else (0, 0)
    limits = [_less_daemons(pods - agent_pods, f"EKS runs at most {pods} pods on a {instance.name}")]
    if pool.spec.kubelet and (own := pool.spec.kubelet.max_pods):
        limits.append(_less_daemons(own - agent_pods, f"`kubelet.maxPods` is {own}"))
    if pool.fabric and 0 in instance.efa_cards:
        # An interface for EFA alone takes one of the first network card's places, and has no addresses.
        addresses = (instance.interfaces - 1) * (instance.addresses_per_interface - 1)
        limit = f"with EFA a {instance.name} has addresses for {addresses} pods"
        limits.append(_less_daemons(addresses - agent_addresses + _HOST_NETWORK_PODS, limit))
    return limits


def _less_daemons(pods: int, limit: str) -> PodSlots:
    return PodSlots(max(pods - _DAEMON_PODS, 0), limit)
