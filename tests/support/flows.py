"""Whether rendered NetworkPolicies allow a connection, by the rules of Kubernetes' documentation.

It says what a conforming network plugin would do. tests/nodes tries the same flows with real connections.
"""

from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network


@dataclass(frozen=True)
class End:
    """One end of a connection: a pod, or without a namespace an address outside the cluster."""

    namespace: str | None = None
    labels: dict = field(default_factory=dict)
    address: str = "10.40.1.1"
    ports: dict = field(default_factory=dict)
    """The pod's named ports."""


def allowed(resources, source, target, port, protocol="TCP"):
    policies = [each["inputs"] for each in resources.of("NetworkPolicy")]

    def opens(rule, peers, own, other):
        return (not rule.get(peers) or any(_is_peer(peer, own, other) for peer in rule[peers])) and (
            not rule.get("ports") or any(_is_port(each, target, port, protocol) for each in rule["ports"])
        )

    def passes(own, other, way, peers):
        specs = [each["spec"] for each in policies if each["metadata"]["namespace"] == own.namespace]
        specs = [spec for spec in specs if way in spec["policyTypes"] and _selects(spec["podSelector"], own.labels)]
        return not specs or any(opens(rule, peers, own, other) for spec in specs for rule in spec.get(way.lower(), []))

    return passes(source, target, "Egress", "to") and passes(target, source, "Ingress", "from")


def _is_port(rule, target, port, protocol):
    first = target.ports.get(rule["port"], -1) if isinstance(rule["port"], str) else rule["port"]
    return rule.get("protocol", "TCP") == protocol and first <= port <= rule.get("endPort", first)


def _is_peer(peer, own, other):
    if block := peer.get("ipBlock"):
        inside = [ip_address(other.address) in ip_network(cidr) for cidr in (block["cidr"], *block.get("except", []))]
        return inside[0] and not any(inside[1:])
    if other.namespace is None:
        return False
    default = {"matchLabels": {"kubernetes.io/metadata.name": own.namespace}}
    in_namespace = _selects(peer.get("namespaceSelector", default), {"kubernetes.io/metadata.name": other.namespace})
    return in_namespace and _selects(peer.get("podSelector", {}), other.labels)


def _selects(selector, labels):
    def holds(key, operator, values=()):
        found = labels.get(key) in values if values else key in labels
        return found == (operator in ("In", "Exists"))

    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        holds(**each) for each in selector.get("matchExpressions", [])
    )
