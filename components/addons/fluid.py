"""Fluid: a shared store, cached by Alluxio on a pool's local disks.

The cache's pods are privileged, so they run in Fluid's namespace and not in teams'. They read the store through a
PersistentVolumeClaim of their own, and need no credentials.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pulumi

from gpuyard.components.base import digest
from gpuyard.components.cluster.volumes import TOKEN_CAPACITY, SharedStore, bound_volume, on_volume
from gpuyard.components.kubernetes import Manifest, manifest
from gpuyard.components.services.service import Service
from gpuyard.spec.addons.services.fluid import ADDON, DatasetSpec, FluidSpec
from gpuyard.spec.quantity import bytes_quantity

CHART = "fluid"
_API = "data.fluid.io/v1alpha1"
_NAMESPACE = ADDON.namespace


@dataclass(frozen=True)
class _Cache:
    """A cached dataset as a shared store. Its volume is like Fluid's own, but starts inside the folder of its mount."""

    name: str
    store: str
    ready: Sequence[pulumi.Resource]

    def volume(self, volume_name: str, read_only: bool) -> Manifest:
        attributes = {
            "fluid_path": f"/runtime-mnt/alluxio/{_NAMESPACE}/{self.name}/alluxio-fuse",
            "fluid_sub_path": self.store,
            "mount_type": "fuse.alluxio-fuse",
            "runtime_namespace": _NAMESPACE,
            "runtime_name": self.name,
        }
        source = {"driver": "fuse.csi.fluid.io", "volumeHandle": volume_name, "volumeAttributes": attributes}
        return {"capacity": TOKEN_CAPACITY, "csi": source}


class Fluid(Service[FluidSpec]):
    """Fluid's chart, a cache for each dataset, and a PersistentVolumeClaim on it for each team that may use it."""

    def build(self) -> None:
        # The controllers take no node selector, and by default tolerate every taint, which would keep GPU nodes alive.
        off_pools = {"tolerations": [{"key": "CriticalAddonsOnly", "operator": "Exists"}]}
        values = {
            **dict.fromkeys(("crdUpgrade", "dataset", "webhook", "fluidapp"), off_pools),
            "runtime": {"alluxio": {"enabled": True, **off_pools}},
            # By default the CSI plugin borrows the kubelet's credentials, from a file that only kubeadm makes.
            "csi": {"useNodeAuthorization": False},
        }
        chart = self.install(CHART, values)
        sources = {
            store: self._claim(self.namespace, store, self.platform.stores[store], f"source-{store}")
            for store in sorted({dataset.store for dataset in self.spec.datasets.values()})
        }
        for name, dataset in sorted(self.spec.datasets.items()):
            after = [chart, sources[dataset.store], *self.platform.pools.get(dataset.pool, ())]
            # Fluid ignores edits to a running cache, so a change gives it a new name, which replaces it.
            cache = f"{name}-{digest([dataset.store, dataset.pool, dataset.size, dataset.path])}"
            data = self.add(manifest(_API, "Dataset", cache, self.namespace, spec=self._dataset(dataset)), *after)
            runtime = self.add(
                manifest(_API, "AlluxioRuntime", cache, self.namespace, spec=self._runtime(dataset)), data
            )
            if dataset.warm:
                self.add(self._warm_up(cache, dataset), runtime)
            for team in self.teams():
                if dataset.store in team.spec.volumes and dataset.pool in team.pools:
                    self._claim(team.name, cache, _Cache(cache, dataset.store, [runtime]), name)

    def _claim(self, namespace: str, store_name: str, store: SharedStore, claim_name: str) -> pulumi.Resource:
        """Declares a read-only PersistentVolume of `store`, and the claim in `namespace` that is bound to it."""
        volume, claim = bound_volume(namespace, store_name, "read", store, claim_name=claim_name)
        return self.add(on_volume(claim, self.add(volume, *store.ready)))

    def _dataset(self, dataset: DatasetSpec) -> dict[str, Any]:
        return {
            "mounts": [{"name": dataset.store, "mountPoint": f"pvc://source-{dataset.store}"}],
            "accessModes": ["ReadOnlyMany"],
            # By default a node caches one dataset, and a second one's workers never start.
            "placement": "Shared",
            "tolerations": self.cluster.pools[dataset.pool].tolerations,
        }

    def _runtime(self, dataset: DatasetSpec) -> dict[str, Any]:
        pool = self.cluster.pools[dataset.pool]
        # On EKS a node's local disks hold its emptyDir volumes.
        disk = {"volumeType": "hostPath" if dataset.path else "emptyDir", "path": dataset.path or "/cache"}
        level = {"mediumtype": "SSD", "quota": bytes_quantity(dataset.size), "high": "0.95", "low": "0.8", **disk}
        return {
            "replicas": pool.min_nodes,
            "tieredstore": {"levels": [level]},
            "worker": {"nodeSelector": pool.selector},
            **({"master": self.on_system} if self.on_system else {}),
        }

    def _warm_up(self, name: str, dataset: DatasetSpec) -> Manifest:
        """The DataLoad that fills a cache. It runs only once, so another list of folders gets another name."""
        folders = sorted(f"/{dataset.store}{folder}".rstrip("/") for folder in dataset.warm)
        spec = {
            "dataset": {"name": name, "namespace": self.namespace},
            "loadMetadata": True,
            "target": [{"path": folder, "replicas": 1} for folder in folders],
        }
        return manifest(_API, "DataLoad", f"{name}-{digest(folders)}", self.namespace, spec=spec)
