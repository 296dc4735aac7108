"""Gives a sandbox the PersistentVolumes and claims that a stack file's `volume` stores say exist already."""

from gpuyard.kube.client import KubeClient
from gpuyard.sandbox.runtime import Sandbox
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.storage import VolumeSpec

_MANAGER = "sandbox"
_SIZE = {"storage": "1Ti"}
_SHARED = {"accessModes": ["ReadWriteMany"], "storageClassName": ""}


def create_existing_volumes(cluster: Cluster, sandbox: Sandbox) -> None:
    """Creates each as a shared CSI volume. What the real one is, only a preview against its cluster can tell."""
    stores = [each for each in cluster.storage.values() if isinstance(each, VolumeSpec) and not each.driver]
    if not stores:
        return
    api = KubeClient.local(sandbox.layout.admin_kubeconfig)
    for store in stores:
        namespace, _, claim = (store.claim or "").partition("/")
        name = store.persistent_volume or f"existing.{namespace}.{claim}"[:253]
        source = {"capacity": _SIZE, "csi": {"driver": "sandbox.gpuyard.io", "volumeHandle": name}}
        volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": source | _SHARED}
        api.apply(volume, _MANAGER)
        if claim:
            api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}, _MANAGER)
            spec = {"volumeName": name, "resources": {"requests": _SIZE}, **_SHARED}
            metadata = {"name": claim, "namespace": namespace}
            api.apply(
                {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}, _MANAGER
            )
