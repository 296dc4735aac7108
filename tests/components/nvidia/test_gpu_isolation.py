"""The DaemonSet that makes a node's own container toolkit ignore NVIDIA_VISIBLE_DEVICES."""

import os
import signal
import subprocess
import tomllib

import pytest

from gpuyard.components.nvidia.gpu_isolation import daemon_set
from gpuyard.policies.rules.nvidia.charts import gpus_are_passed_by_cdi
from gpuyard.stacks import AiCluster
from support.rendering import rendered_program
from support.stacks import cluster

KEY = "accept-nvidia-visible-devices-envvar-when-unprivileged"
REST = 'disable-require = false\n\n[nvidia-container-runtime]\nmode = "auto"\n'
HOST = {"existing.driver": "host", "existing.toolkit": "host"}


def pod_of(stack, edits=None):
    return daemon_set(cluster(stack, edits or {}))["spec"]["template"]["spec"]


def first_line(pod, folder):
    (container,) = pod["containers"]
    with subprocess.Popen(container["command"], cwd=folder, stdout=subprocess.PIPE, start_new_session=True) as script:
        try:
            return script.stdout.readline()
        finally:
            os.killpg(script.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("stack", "edits", "needed"),
    [
        ("dev", {}, True),
        ("dev", {"security.gpuIsolation": False}, False),
        ("onprem", HOST, True),
        ("onprem", {"existing.toolkit": "operator"}, False),
        ("onprem", HOST | {"existing.installed": ["gpu-operator"]}, False),
    ],
)
def test_the_daemon_set_runs_where_nodes_bring_the_toolkit_and_gpuyard_the_operator(stack, edits, needed):
    assert ("gpu-isolation" in cluster(stack, edits).addons) == needed


def test_on_eks_the_daemon_set_is_there_before_any_gpu_is_advertised():
    resources = rendered_program(lambda: AiCluster("dev", cluster("dev")))
    assert resources.depends(resources.one("Release", "gpu-operator"), resources.one("DaemonSet", "gpu-isolation"))


@pytest.mark.parametrize(
    "before", [None, REST, f"#{KEY} = true\n{REST}", f"{KEY} = true\n{REST}", f'  "{KEY}"=true\n{REST}']
)
def test_the_script_switches_the_variable_off_and_keeps_the_other_settings(tmp_path, before):
    config = tmp_path / "config.toml"
    if before:
        config.write_text(before)
    assert first_line(pod_of("dev"), tmp_path).startswith(b"Set ")
    rest = {"disable-require": False, "nvidia-container-runtime": {"mode": "auto"}} if before else {}
    assert tomllib.loads(config.read_text()) == {KEY: False, **rest}
    assert list(tmp_path.iterdir()) == [config]


@pytest.mark.parametrize(
    ("files", "closed"),
    [
        ({}, False),
        ({"config.toml": "version = 2\n#enable_cdi = true\n"}, False),
        ({"config.toml": "version = 2\n  enable_cdi = false\n", "config.toml.bak": "enable_cdi = true\n"}, False),
        ({"config.toml": "version = 2\n  enable_cdi = false\n", "conf.d/99-nvidia.toml": "enable_cdi=true\n"}, True),
        ({"config.toml": "version = 3\n"}, True),
        ({"config.toml": "version = 3\n  enable_cdi = false\n"}, False),
    ],
)
def test_a_node_whose_containerd_may_ignore_cdi_keeps_the_variable_that_its_jobs_need(tmp_path, files, closed):
    pod = pod_of("onprem", HOST)
    for mount in pod["containers"][0]["volumeMounts"]:
        (tmp_path / mount["mountPath"].lstrip("/")).mkdir()
    for name, text in files.items():
        (tmp_path / "containerd" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "containerd" / name).write_text(text)
    assert first_line(pod, tmp_path / "config").startswith(b"Set " if closed else b"Waiting ")
    assert (tmp_path / "config/config.toml").exists() is closed


@pytest.mark.parametrize(
    ("distribution", "folder"), [("kubeadm", "/etc/containerd"), ("k3s", "/var/lib/rancher/k3s/agent/etc/containerd")]
)
def test_containerds_configuration_is_read_where_the_distribution_keeps_it(distribution, folder):
    volumes = pod_of("onprem", HOST | {"existing.distribution": distribution})["volumes"]
    assert {each["name"]: each["hostPath"]["path"] for each in volumes}["containerd"] == folder


@pytest.mark.parametrize(
    ("values", "path"),
    [
        ({"cdi": {"enabled": False}}, "cdi.enabled"),
        ({"devicePlugin": {"env": [{"name": "DEVICE_LIST_STRATEGY", "value": "envvar"}]}}, "devicePlugin.env"),
    ],
)
def test_an_override_that_needs_the_variable_is_refused_unless_isolation_is_off(values, path):
    edits = {"charts.gpu-operator.values": values}
    assert [each.path for each in gpus_are_passed_by_cdi(cluster("dev", edits))] == [
        f"charts.gpu-operator.values.{path}"
    ]
    assert list(gpus_are_passed_by_cdi(cluster("dev", edits | {"security.gpuIsolation": False}))) == []
