"""The sections on the cluster as a whole: `existing`, `monitoring` and `security`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from gpuyard.kube.client import Json
from gpuyard.operations.adopt.notes import Notes, some
from gpuyard.operations.adopt.nvidia.software import driver_versions, gpu_software
from gpuyard.operations.adopt.reading import KUEUE, Snapshot, full_name, labels_of, name_of
from gpuyard.spec.addons.catalog import ADDONS
from gpuyard.spec.security import SecuritySpec, is_trusted
from gpuyard.spec.sites.existing.distributions import DISTRIBUTIONS

_PROMETHEUS = "kube-prometheus-stack"
_KUBELET_VERSIONS = {"-gke.": "gke", "-eks-": "eks", "+k3s": "k3s", "+rke2": "rke2"}
_NODE_LABELS = {"node.openshift.io/os_id": "openshift", "kubernetes.azure.com/cluster": "aks"}
_DEFAULT_CLASS = ("storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class")
_SELECTORS = ("serviceMonitorSelector", "podMonitorSelector", "ruleSelector")


def distribution(snapshot: Snapshot) -> str:
    """The value of `existing.distribution`."""
    if "config.openshift.io" in snapshot.versions:
        return "openshift"
    for node in snapshot["nodes"]:
        version = node["status"].get("nodeInfo", {}).get("kubeletVersion", "")
        by_version = (name for mark, name in _KUBELET_VERSIONS.items() if mark in version)
        if found := [*by_version, *(name for label, name in _NODE_LABELS.items() if label in labels_of(node))]:
            return found[0]
    annotated = (each["metadata"].get("annotations", {}) for each in (*snapshot["nodes"], *snapshot["pods"]))
    return "kubeadm" if any(key.startswith("kubeadm.") for keys in annotated for key in keys) else "other"


def existing_section(snapshot: Snapshot, addons: Mapping[str, str | None], notes: Notes) -> Json:
    kind = distribution(snapshot)
    section: Json = {"context": snapshot.context, "distribution": kind}
    if storage_class := _default_class(snapshot):
        section["storageClass"] = storage_class
    if addresses := _node_local_dns(snapshot):
        section["dns"] = addresses
    served = [labels_of(node).get("iam.gke.io/gke-metadata-server-enabled") == "true" for node in snapshot["nodes"]]
    if kind == "gke" and all(served):
        section["workloadIdentity"] = True
    usable = {key for key in addons if ADDONS[key].adoptable and (kind == "eks" or ADDONS[key].stage != "site")}
    installed = gpu_software(snapshot, addons) | {key: addons[key] for key in sorted(usable)}
    usual = {key: addon.namespace for key, addon in ADDONS.items()} | dict(DISTRIBUTIONS[kind].namespaces)
    entries = [
        key if namespace in (None, usual.get(key, "kube-system")) else {key: {"namespace": namespace}}
        for key, namespace in installed.items()
    ]
    if entries:
        section["installed"] = entries
        drivers = f" The nodes keep their GPU driver, {some(found)}." if (found := driver_versions(snapshot)) else ""
        notes.comment(("existing", "installed"), f"gpuyard uses these, and never changes or deletes them.{drivers}")
    if kind == "eks":
        text = "For gpuyard to create pools and stores here too, add `existing.eks`: see docs/existing-eks.md."
        notes.comment(("existing", "distribution"), text)
    notes.gap(
        "installed",
        (key for key in addons.keys() - usable - {_PROMETHEUS} if ADDONS[key].stage != "site"),
        "The cluster runs these already, and `existing.installed` cannot name them.",
        "Leave them switched off in this file, or gpuyard would install a second copy.",
    )
    _note_kueue(snapshot, "kueue" in addons, notes)
    return section


def _note_kueue(snapshot: Snapshot, runs: bool, notes: Notes) -> None:
    served = snapshot.versions.get(KUEUE, [])
    if runs and "v1beta2" not in served:
        message = f"It does not serve {KUEUE}/v1beta2, in which gpuyard writes its queues."
        notes.gap("installed", ["kueue"], message, "Upgrade it before you deploy.")
    elif served and not runs:
        notes.gap(
            "installed",
            ["kueue"],
            "Its CRDs are there but no controller was found, so this file installs Kueue.",
            "If one runs, add it to `existing.installed`. If not, delete the CRDs first: Helm cannot take them over.",
        )


def _node_local_dns(snapshot: Snapshot) -> list[str]:
    """The link-local addresses on which NodeLocal DNSCache answers."""
    caches = (each for each in snapshot["daemonsets"] if name_of(each) in ("node-local-dns", "nodelocaldns"))
    containers = (one for each in caches for one in each["spec"]["template"]["spec"]["containers"])
    arguments = " ".join(argument for each in containers for argument in each.get("args", ()))
    return sorted(set(re.findall(r"\b169\.254\.\d+\.\d+\b", arguments)))


def _default_class(snapshot: Snapshot) -> str | None:
    """Of several default StorageClasses, Kubernetes uses the newest."""
    defaults = [
        each
        for each in snapshot["storageclasses"]
        if any(each["metadata"].get("annotations", {}).get(key) == "true" for key in _DEFAULT_CLASS)
    ]
    return name_of(max(defaults, key=lambda each: each["metadata"].get("creationTimestamp", ""))) if defaults else None


def monitoring_section(snapshot: Snapshot, addons: Mapping[str, str | None], notes: Notes) -> Json | bool:
    """The cluster's own Prometheus, or else none: a second one's node exporter could take the port of the first's."""
    servers = snapshot["prometheuses"] if _PROMETHEUS in addons else []
    # OpenShift's own take rules only from the platform, or confine each rule to its namespace.
    usable = [each for each in servers if not each["metadata"]["namespace"].startswith("openshift-")]
    for server in usable:
        if (labels := _selected_by(server.get("spec", {}))) is not None:
            notes.comment(
                ("monitoring",), f"gpuyard adds its monitors and rules to the Prometheus {full_name(server)}."
            )
            return {"existing": {"namespace": server["metadata"]["namespace"]} | ({"labels": labels} if labels else {})}
    if _PROMETHEUS in addons:
        notes.gap(
            "installed",
            map(full_name, servers) if servers else [_PROMETHEUS],
            "The cluster has a Prometheus Operator, but no Prometheus that would take gpuyard's monitors and rules.",
            "So monitoring is off. Name another Prometheus in `monitoring.existing`, or see docs/monitoring.md.",
        )
    else:
        notes.comment(
            ("monitoring",), "For Prometheus, Grafana and alerts, replace this with a receiver for the alerts."
        )
    return False


def _selected_by(spec: Json) -> dict[str, str] | None:
    """The labels with which a Prometheus takes monitors and rules, or None if it takes no monitors or no rules."""
    if spec.get("serviceMonitorSelector") is None or spec.get("ruleSelector") is None:
        return None
    labels: dict[str, str] = {}
    for selector in (spec.get(key) or {} for key in _SELECTORS):
        wanted = dict(selector.get("matchLabels") or {})
        for each in selector.get("matchExpressions") or ():
            if each["operator"] in ("In", "Exists"):
                wanted.setdefault(each["key"], labels.get(each["key"]) or (each.get("values") or ["true"])[0])
        if any(labels.setdefault(key, value) != value for key, value in wanted.items()):
            return None
    return labels


def security_section(pods: Iterable[Json], defaults: Sequence[str], notes: Notes) -> dict[str, Any]:
    """`registries`, if teams' pods have images from any that gpuyard does not trust by default."""
    images = {
        each.get("image", "") for pod in pods for each in (*pod["spec"]["containers"], *pod["spec"]["initContainers"])
    }
    hosts = set()
    for image in sorted(image for image in images if not is_trusted(image, defaults)):
        host = image.partition("/")[0]
        try:
            if re.search(r"[*\s]", host) or not is_trusted(image, SecuritySpec(registries=(host,)).registries):
                raise ValueError(host)
            hosts.add(host)
        except (ValidationError, ValueError):
            message = "`security.registries` cannot name these images' registries."
            notes.gap("teams", [image], message, "Push them elsewhere before you remove `admission: warn`.")
    if hosts:
        notes.comment(("security", "registries"), f"gpuyard's defaults, and what teams' pods use: {some(hosts)}.")
    return {"registries": [*defaults, *sorted(hosts)]} if hosts else {}
