"""Rancher's local-path-provisioner, which makes volumes on nodes' NVMe disks."""

from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Pods
from gpuyard.spec.storage import LocalSpec

ADDON = Addon(
    key="local-path-provisioner",
    component="gpuyard.components.aws.storage.local:LocalStorage",
    stage="site",
    when=lambda cluster: cluster.has_store(LocalSpec),
    needs=(),
    namespace="gpuyard-local-storage",
    pod_security="privileged",
    charts=(),
    pods=(Pods(1, 50, 128),),
    monitors=(),
    job_kinds=(),
    access=Opening(),
)
