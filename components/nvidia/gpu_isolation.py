"""Stops a node's own NVIDIA container toolkit from giving GPUs to containers that asked for none.

CUDA images set NVIDIA_VISIBLE_DEVICES=all, and by default the toolkit obeys. The device plugin and the DRA driver pass
GPUs by CDI, so only the GPU Operator's privileged containers need that variable. The toolkit reads its configuration
for each new container: nothing restarts, and no node is replaced.
"""

from pathlib import PurePosixPath

import pulumi

from gpuyard.components.addons.platform import Installed, Platform
from gpuyard.components.base import Component
from gpuyard.components.cluster.namespaces import addon_namespace
from gpuyard.components.kubernetes import Manifest, declare, manifest
from gpuyard.components.preflight import require
from gpuyard.components.pull_secrets import pull_secrets, pulls
from gpuyard.spec.accelerators.nvidia.addons.gpu_isolation import ADDON
from gpuyard.spec.accelerators.nvidia.names import nvidia_pools
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.names import POOL_LABEL
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.versions import PYTHON_IMAGE

NAME = ADDON.namespace
_FOLDER = "/etc/nvidia-container-runtime"
_CONTAINERD_CONFIG = "/etc/containerd/config.toml"

# The key goes first, because in TOML a later line would belong to a table. The rename is atomic, so no container starts
# on half a file. An update of the toolkit's package may bring the default back, hence the loop.
_SCRIPT = """\
set -eu
key=accept-nvidia-visible-devices-envvar-when-unprivileged
trap exit TERM
while :; do
  if ! grep -qsx "$key = false" config.toml; then
    echo "$key = false" > .config.toml.gpuyard
    if [ -e config.toml ]; then sed "/^[[:space:]]*[\\"']\\{0,1\\}$key/d" config.toml >> .config.toml.gpuyard; fi
    chmod 644 .config.toml.gpuyard
    mv .config.toml.gpuyard config.toml
    echo "Set $key = false."
  fi
  sleep 30 & wait
done
"""

# Where containerd ignores CDI, as 1.7 does by default, the variable is how every job gets its GPUs. A drop-in's `true`
# beats the main file. Only containerd 2, which has CDI on by default, reads a file of version 3 or later.
_AWAIT_CDI = """\
trap exit TERM
has() { grep -Eqs "^[[:space:]]*$1[[:space:]]*=[[:space:]]*$2" ../containerd/*.toml ../containerd/*.d/*.toml; }
uses_cdi() { has enable_cdi true || { has version '[3-9]' && ! has enable_cdi false; }; }
uses_cdi || echo "Waiting for enable_cdi = true in containerd's configuration. Without CDI, jobs would get no GPU."
until uses_cdi; do sleep 30 & wait; done
"""


class GpuIsolation(Component):
    """A DaemonSet that keeps the container toolkit on each GPU node configured for isolation."""

    def __init__(self, name: str, cluster: Cluster, opts: pulumi.ResourceOptions | None = None) -> None:
        require(cluster)
        super().__init__("cluster:GpuIsolation", name, opts)
        namespace = declare(name, addon_namespace(ADDON), self.child())
        secrets = [declare(name, body, self.child(namespace)) for body in pull_secrets(cluster.spec, NAME)]
        self.daemon_set = declare(name, daemon_set(cluster), self.child(namespace, *secrets))
        self.register_outputs({"namespace": NAME})

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        isolation = cls(f"{platform.name}-gpu-isolation", platform.cluster, opts)
        return Installed([isolation.daemon_set], isolation)


def daemon_set(cluster: Cluster) -> Manifest:
    """The DaemonSet, which waits for CDI in containerd unless the site is known to have it switched on."""
    script, folders = _SCRIPT, {"config": _FOLDER}
    mounts: list[Manifest] = [{"name": "config", "mountPath": "/config"}]
    if not cluster.site.nodes.has_cdi:
        paths = cluster.site.nodes.containerd
        script = _AWAIT_CDI + script
        mounts.append({"name": "containerd", "mountPath": "/containerd", "readOnly": True})
        folders["containerd"] = str(PurePosixPath(paths.config if paths else _CONTAINERD_CONFIG).parent)
    container = {
        "name": "toolkit-config",
        # This is validation's image: it has a shell, and a mirror is likely to hold it already.
        "image": cluster.spec.mirror.image(PYTHON_IMAGE),
        "command": ["sh", "-c", script],
        "workingDir": "/config",
        "volumeMounts": mounts,
        "resources": {"requests": {"cpu": "1m", "memory": "8Mi"}},
        "securityContext": {
            "runAsUser": 0,
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
            # Where SELinux is enforced, an ordinary container may not write to the node's /etc.
            "seLinuxOptions": {"type": "spc_t"},
        },
    }
    on_gpus = {"key": POOL_LABEL, "operator": "In", "values": sorted(pool.name for pool in nvidia_pools(cluster))}
    required = {"nodeSelectorTerms": [{"matchExpressions": [on_gpus]}]}
    pod = {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}},
        # Neither a taint nor a network plugin that is still starting may let a team's pod start before this one.
        "tolerations": [{"operator": "Exists"}],
        "hostNetwork": True,
        "priorityClassName": "system-node-critical",
        "automountServiceAccountToken": False,
        "containers": [container],
        "volumes": [
            {"name": name, "hostPath": {"path": path, "type": "DirectoryOrCreate"}} for name, path in folders.items()
        ],
        **pulls(cluster.spec),
    }
    labels = {"app.kubernetes.io/name": NAME}
    spec = {
        "selector": {"matchLabels": labels},
        "updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "100%"}},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    # The update does not wait, or a dead node would fail it. Validation's gpu-isolation check shows whether the
    # DaemonSet worked.
    return manifest("apps/v1", "DaemonSet", NAME, NAME, annotations={"pulumi.com/skipAwait": "true"}, spec=spec)
