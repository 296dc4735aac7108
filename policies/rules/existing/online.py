"""`check --online` on an existing cluster: whether the kubeconfig has its context."""

from collections.abc import Iterator

import yaml
from kubernetes.config import ConfigException, kube_config

from gpuyard.kube.kubeconfig import kubeconfig_paths, kubeconfig_problem
from gpuyard.spec.findings import Finding, suggest
from gpuyard.spec.resolved import Cluster


def online_findings(cluster: Cluster) -> Iterator[Finding]:
    """An error if the kubeconfig cannot be read, or lacks `existing.context`."""
    assert cluster.spec.existing
    name = cluster.spec.existing.context
    if problem := kubeconfig_problem():
        yield Finding("kube-context", "error", "existing.context", problem, "Repair it, or set KUBECONFIG to another.")
        return
    paths = kubeconfig_paths()
    try:
        merged = kube_config.KubeConfigMerger(paths).config
        known = [context["name"] for context in merged["contexts"].value] if merged else []
    except (AttributeError, ConfigException, OSError, TypeError, ValueError, yaml.YAMLError) as error:
        yield Finding("kube-context", "error", "existing.context", f"{paths} cannot be read: {error}", "Repair it.")
        return
    if name not in known:
        fix = suggest(name, known) or "Set KUBECONFIG to the file that has it."
        yield Finding("kube-context", "error", "existing.context", f"{paths} has no context {name}.", fix)
