"""Which connections teams' network policies must allow and forbid: (allowed, source, target, port[, protocol])."""

from gpuyard.components.cluster.tenancy.network import network_policies
from support.flows import End
from support.rendering import Resources
from support.stacks import cluster
from support.tenants import EDITS, OPERATOR

VISION = End("vision", ports={"metrics": 9100})
CLIENT = End("vision", {"app": "client"})
SERVER = End("vision", {"gpuyard.io/server": "chat"}, ports={"metrics": 8000})
LANGUAGE = End("language")
RESEARCH, PRODUCT = End("research"), End("product")
DNS = End("kube-system", {"k8s-app": "kube-dns"})
PROMETHEUS = End("monitoring")
INTERNET, PARTNER = End(address="203.0.113.9"), End(address="198.51.100.7")
POD_IDENTITY, METADATA = End(address="169.254.170.23"), End(address="169.254.169.254")


def policies(stack, edits=None, openings=()):
    resolved = cluster(stack, edits)
    bodies = (body for team in resolved.teams.values() for body in network_policies(team, resolved, openings))
    return Resources({"type": "NetworkPolicy", "inputs": body} for body in bodies)


LAB = {
    "rendezvous": (True, VISION, VISION, 29500),
    "UDP within the team": (True, LANGUAGE, LANGUAGE, 4791, "UDP"),
    "DNS": (True, LANGUAGE, DNS, 53, "UDP"),
    "DNS over TCP": (True, LANGUAGE, DNS, 53),
    "DNS's other ports": (False, LANGUAGE, DNS, 9153),
    "the rest of kube-system": (False, LANGUAGE, End("kube-system"), 53),
    "a DNS label in another team": (False, LANGUAGE, End("vision", DNS.labels), 53),
    "scraping": (True, PROMETHEUS, VISION, 9100),
    "scraping a server": (True, PROMETHEUS, SERVER, 8000),
    "Prometheus to another port": (False, PROMETHEUS, VISION, 8888),
    "to Prometheus": (False, VISION, PROMETHEUS, 9090),
    "to a server that names nobody": (False, VISION, SERVER, 8000),
    "another team": (False, LANGUAGE, VISION, 29500),
    "another team, opened on both sides": (True, CLIENT, LANGUAGE, 8000),
    "the same, from another pod": (False, VISION, LANGUAGE, 8000),
    "the same, to another port": (False, CLIENT, LANGUAGE, 8001),
    "from a namespace of no team": (False, End("default"), VISION, 8888),
    "from outside": (False, INTERNET, VISION, 443),
    "the internet": (False, LANGUAGE, INTERNET, 443),
    "the internet, declared": (True, VISION, INTERNET, 443),
    "the internet, on another port": (False, VISION, INTERNET, 22),
    "the internet does not hold the nodes": (False, VISION, End(address="192.168.1.4"), 443),
    "nor the platform's pods": (False, VISION, End("kueue-system"), 443),
    "nor instance metadata": (False, VISION, METADATA, 443),
    "pod identity, off EKS": (False, VISION, POD_IDENTITY, 80),
    "from an operator": (True, End("gangs"), VISION, 8265),
    "from an operator, to another port": (False, End("gangs"), VISION, 22),
    "to a service": (True, VISION, End("tracking"), 5000),
    "to a service that is not the team's": (False, LANGUAGE, End("tracking"), 5000),
}
PROD = {
    "pod identity": (True, RESEARCH, POD_IDENTITY, 80),
    "instance metadata": (False, RESEARCH, METADATA, 80),
    "a store's NFS port": (False, RESEARCH, End(address="10.40.0.9"), 2049),
    "declared addresses": (True, PRODUCT, PARTNER, 443),
    "other addresses": (False, PRODUCT, INTERNET, 443),
    "another team's addresses": (False, RESEARCH, PARTNER, 443),
    "another team": (False, RESEARCH, PRODUCT, 8000),
}

TABLES = {"lab": (("onprem", EDITS, [OPERATOR]), LAB), "prod": (("prod",), PROD)}
"""Each table by name, with the arguments of `policies` that it applies to."""
