"""NVIDIA's DRA driver, which takes the device plugin's place on the pools that ask for it."""

from collections.abc import Sequence
from typing import Any

import pulumi

from gpuyard.components.addons.platform import Installed, Platform
from gpuyard.components.base import Component
from gpuyard.components.cluster.daemon_sets import all_at_once, on_pools
from gpuyard.components.cluster.namespaces import addon_namespace
from gpuyard.components.kubernetes import declare, release
from gpuyard.components.nvidia.nodes import Nodes, node_software
from gpuyard.components.preflight import require
from gpuyard.spec.accelerators.nvidia.addons.nvidia_dra_driver import ADDON
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.charts import ChartSettings
from gpuyard.spec.names import DRA_LABEL
from gpuyard.spec.resolved import Pool


class DraDriver(Component):
    """Installs NVIDIA's DRA driver on the pools that have `dra: true`."""

    def __init__(
        self,
        name: str,
        pools: Sequence[Pool],
        *,
        existing: Nodes | None = None,
        settings: ChartSettings | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        for pool in pools:
            require(pool)
        super().__init__("cluster:DraDriver", name, opts)
        settings = settings or ChartSettings()
        values: dict[str, Any] = {
            "nvidiaDriverRoot": "/run/nvidia/driver" if node_software(existing).driver == "operator" else "/",
            # The chart refuses to hand out GPUs unless told that no device plugin shares its nodes.
            "gpuResourcesEnabledOverride": True,
            "resources": {"gpus": {"enabled": True}, "computeDomains": {"enabled": False}},
            "kubeletPlugin": {
                "nodeSelector": {DRA_LABEL: "true"},
                "tolerations": on_pools(pool for pool in pools if pool.spec.dra),
                "updateStrategy": all_at_once(),
            },
        }
        namespace = declare(name, addon_namespace(ADDON), self.child())
        self.release = release(name, ADDON.charts[0], values, settings, self.child(namespace))
        self.register_outputs({"namespace": self.release.namespace})

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        spec, pools = platform.cluster.spec, addon.pools_in(platform.cluster)
        driver = cls(f"{platform.name}-dra", pools, existing=platform.cluster.site.nodes, settings=spec, opts=opts)
        return Installed([driver.release], driver)
