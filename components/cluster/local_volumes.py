"""A StorageClass and local PersistentVolumes for a folder on each node of an existing cluster."""

from collections.abc import Sequence

import pulumi

from gpuyard.components.base import Component
from gpuyard.components.kubernetes import Manifest, declare, manifest
from gpuyard.spec.quantity import bytes_quantity
from gpuyard.spec.resolved import Pool
from gpuyard.spec.storage import LocalSpec


class LocalVolumes(Component):
    """A StorageClass, and one PersistentVolume for each node of `pools`. gpuyard never deletes a volume's files."""

    def __init__(
        self,
        name: str,
        class_name: str,
        spec: LocalSpec,
        pools: Sequence[Pool],
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        if spec.path is None or spec.size is None:
            raise pulumi.RunError(f"The local storage {class_name} needs a path and a size on an existing cluster.")
        super().__init__("cluster:LocalVolumes", name, opts)
        storage_class = manifest(
            "storage.k8s.io/v1",
            "StorageClass",
            class_name,
            provisioner="kubernetes.io/no-provisioner",
            volumeBindingMode="WaitForFirstConsumer",
        )
        declare(name, storage_class, self.child())
        for node in sorted({node for pool in pools for node in pool.spec.nodes.names}):
            declare(f"{name}.{node}", _volume(class_name, node, spec.path, spec.size), self.child())
        self.register_outputs({"storageClass": class_name})


def _volume(class_name: str, node: str, path: str, size: int) -> Manifest:
    on_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}
    return manifest(
        "v1",
        "PersistentVolume",
        f"{class_name}.{node}",
        spec={
            "storageClassName": class_name,
            "capacity": {"storage": bytes_quantity(size)},
            "accessModes": ["ReadWriteOnce"],
            "persistentVolumeReclaimPolicy": "Retain",
            "local": {"path": path},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node]}]}},
        },
    )
