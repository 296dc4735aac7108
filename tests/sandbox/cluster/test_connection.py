import json

import pytest

from gpuyard.sandbox.cluster.crds import OPEN_KINDS, chart_crds
from gpuyard.sandbox.cluster.provider.connection import connect, replacing_settings, unsupported
from gpuyard.sandbox.engine_values import UNKNOWN
from gpuyard.sandbox.provider import ProviderError

SERVER = "https://127.0.0.1:1"


def kubeconfig(server=SERVER, user=None):
    return json.dumps(
        {
            "current-context": "lab",
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "me"}}],
            "clusters": [{"name": "lab", "cluster": {"server": server}}],
            "users": [{"name": "me", "user": user or {"token": "secret"}}],
        }
    )


def test_another_cluster_is_refused_before_its_credentials_are_asked_for(tmp_path):
    command = {"apiVersion": "client.authentication.k8s.io/v1", "command": "touch", "args": [str(tmp_path / "asked")]}
    with pytest.raises(ProviderError, match="outside the sandbox"):
        connect({"kubeconfig": kubeconfig("https://127.0.0.1:2", {"exec": command})}, SERVER)
    assert not (tmp_path / "asked").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kubeconfig": kubeconfig(), "context": "other"}, "no context 'other'"),
        ({"kubeconfig": "/no/such/file"}, "cannot be read"),
        ({"kubeconfig": "[]"}, "not a YAML map"),
        ({}, "no kubeconfig"),
    ],
)
def test_an_unusable_kubeconfig_is_named(settings, message, monkeypatch):
    monkeypatch.delenv("KUBECONFIG", raising=False)
    with pytest.raises(ProviderError, match=message):
        connect(settings, SERVER)


@pytest.mark.parametrize(
    ("identifier", "news", "replacing"),
    [
        ("one", {"kubeconfig": UNKNOWN}, []),
        ("one", {"kubeconfig": kubeconfig("https://127.0.0.1:2")}, []),
        ("one", {"clusterIdentifier": "two"}, ["clusterIdentifier"]),
        ("one", {"clusterIdentifier": UNKNOWN}, ["clusterIdentifier"]),
        (None, {"clusterIdentifier": "one"}, []),
        (None, {"kubeconfig": UNKNOWN}, ["kubeconfig"]),
        (None, {"kubeconfig": kubeconfig("https://127.0.0.1:2")}, ["kubeconfig"]),
        (None, {"kubeconfig": kubeconfig(user={"token": "new"})}, []),
    ],
)
def test_only_another_cluster_replaces_the_provider(identifier, news, replacing):
    olds = {"kubeconfig": kubeconfig(), "clusterIdentifier": identifier}
    assert replacing_settings(olds, olds | news) == replacing


def test_settings_that_would_change_its_behaviour_are_refused():
    settings = {"context": "lab", "enableServerSideApply": "false", "renderYamlToDirectory": "out"}
    assert unsupported(settings) == ["enableServerSideApply", "renderYamlToDirectory"]


@pytest.mark.parametrize("chart", OPEN_KINDS)
def test_open_crds_have_upstreams_names_scopes_and_versions(chart, upstream_files):
    def served(crds):
        return {
            (crd["metadata"]["name"], crd["spec"]["names"]["kind"], crd["spec"]["scope"], version["name"])
            for crd in crds
            for version in crd["spec"]["versions"]
            if version["served"] and not version.get("deprecated")
        }

    assert served(chart_crds(chart, None)) <= served(chart_crds(chart, upstream_files))
