"""Reads the Kubernetes provider's settings: which cluster they name, and whether a change means another cluster."""

import os
from pathlib import Path

import yaml
from kubernetes.client import Configuration
from kubernetes.config import ConfigException, load_kube_config_from_dict

from gpuyard.kube.client import Json, KubeClient
from gpuyard.sandbox.engine_values import UNKNOWN
from gpuyard.sandbox.provider import ProviderError

CLUSTER_SETTINGS = ("kubeconfig", "context", "cluster")
UNDERSTOOD_SETTINGS = {
    "kubeconfig",
    "context",
    "namespace",
    "clusterIdentifier",
    "enableConfigMapMutable",
    "enableSecretMutable",
    "enablePatchForce",
    "upsertExistingObjects",
    # These make no difference in the sandbox, whose one cluster is always reachable.
    "deleteUnreachable",
    "skipUpdateUnreachable",
    "kubeClientSettings",
    "suppressDeprecationWarnings",
    "suppressHelmHookWarnings",
    "version",
    "__internal",
}


def unsupported(settings: Json) -> list[str]:
    """The names of the settings that would change the official provider's behaviour, and that this one lacks."""
    harmless = {"enableServerSideApply"} if is_on(settings, "enableServerSideApply") else set()
    return sorted(settings.keys() - UNDERSTOOD_SETTINGS - harmless)


def is_on(settings: Json, key: str) -> bool:
    """Whether a boolean setting is true. The engine may send it as text."""
    return settings.get(key) in (True, "true")


def connect(settings: Json, api_server: str) -> KubeClient:
    """A client that uses the program's kubeconfig. It refuses any server but the sandbox's own."""
    kubeconfig = _kubeconfig(settings)
    context = settings.get("context") or kubeconfig.get("current-context")
    cluster = _active_cluster(settings)
    if cluster is None:
        raise ProviderError(f"the kubeconfig has no context {context!r}, or not its cluster")
    if cluster.get("server") != api_server:
        raise ProviderError(f"context {context!r} leads to {cluster.get('server')}, which is outside the sandbox")
    configuration = Configuration()
    try:
        load_kube_config_from_dict(kubeconfig, context, configuration, persist_config=False)
    except ConfigException as error:
        raise ProviderError(f"the kubeconfig cannot be used: {error}") from error
    if not configuration.auth_settings() and not configuration.cert_file:
        raise ProviderError(f"the user of context {context!r} has no credentials, or its exec command failed")
    return KubeClient.local(configuration)


def replacing_settings(olds: Json, news: Json) -> list[str]:
    """The changed settings that replace the provider, and with it everything in the cluster."""
    old, new = olds.get("clusterIdentifier"), news.get("clusterIdentifier")
    if old and new:
        return [] if old == new else ["clusterIdentifier"]
    if unknown := [key for key in CLUSTER_SETTINGS if news.get(key) is UNKNOWN]:
        return unknown
    before, after = _active_cluster(olds), _active_cluster(news)
    moved = before and after and before != after
    return [key for key in CLUSTER_SETTINGS if moved and olds.get(key) != news.get(key)]


def _kubeconfig(settings: Json) -> Json:
    """The parsed kubeconfig. The setting holds either its text or its path."""
    given = settings.get("kubeconfig") or os.environ.get("KUBECONFIG")
    if not given:
        raise ProviderError("the Kubernetes provider was given no kubeconfig, and KUBECONFIG is not set")
    try:
        document = yaml.safe_load(given)
        if isinstance(document, str):
            document = yaml.safe_load(Path(given).expanduser().read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise ProviderError(f"the kubeconfig cannot be read: {error}") from error
    if not isinstance(document, dict):
        raise ProviderError("the kubeconfig is not a YAML map")
    return document


def _active_cluster(settings: Json) -> Json | None:
    kubeconfig = _kubeconfig(settings)
    contexts = {entry["name"]: entry["context"] for entry in kubeconfig.get("contexts") or []}
    clusters = {entry["name"]: entry["cluster"] for entry in kubeconfig.get("clusters") or []}
    context = contexts.get(settings.get("context") or kubeconfig.get("current-context"), {})
    return clusters.get(context.get("cluster"))
