"""The `existing` section of a stack file, for a cluster that gpuyard did not create."""

from typing import Annotated

from pydantic import Field

from gpuyard.spec.base import AnyCase, Model
from gpuyard.spec.oidc import OidcClient
from gpuyard.spec.sites.existing.distributions import (
    DEVICE_PLUGIN,
    DISTRIBUTIONS,
    GPU_OPERATOR,
    Distribution,
    DistributionName,
)
from gpuyard.spec.sites.existing.installed import Installed
from gpuyard.spec.sites.profile import Installer
from gpuyard.spec.storage import AbsolutePath

Source = Annotated[Installer, AnyCase]
_BY_DEFAULT = "By default `host` on EKS, GKE and AKS and beside a `device-plugin`, and otherwise `operator`."


class ContainerdSpec(Model):
    """Where containerd is on each node."""

    socket: AbsolutePath = Field(description="containerd's socket on each node.")
    config: AbsolutePath = Field(description="containerd's configuration file on each node.")


class ExistingSpec(Model):
    """A cluster that is running already, and what its nodes bring with them."""

    context: str = Field(min_length=1, description="The kubeconfig context. The current one is never used.")
    distribution: Annotated[DistributionName, AnyCase] = Field(
        description="The Kubernetes distribution, which decides what the nodes bring with them."
    )
    containerd: ContainerdSpec | None = Field(
        None, description="containerd's paths. `distribution: other` needs them if gpuyard installs the toolkit."
    )
    driver: Source | None = Field(None, description=f"Who installs the GPU driver. DGX OS has its own. {_BY_DEFAULT}")
    toolkit: Source | None = Field(None, description=f"Who installs NVIDIA's container toolkit. {_BY_DEFAULT}")
    nic_driver: Source | None = Field(None, description=f"Who installs the RDMA adapters' driver. {_BY_DEFAULT}")
    storage_class: str | None = Field(
        None, description="A StorageClass that the cluster already has, for the platform's own volumes."
    )
    installed: Installed = Field(
        {},
        description="Operators that the cluster already has, as a list or as `NAME: {namespace}`. gpuyard uses them, "
        "and never changes or deletes them. `device-plugin` says that the nodes offer GPUs without a GPU Operator.",
    )
    oidc: OidcClient | None = Field(
        None, description="The OIDC provider whose tokens the API server accepts, for `gpuyard kubeconfig`."
    )

    @property
    def defaults(self) -> Distribution:
        """What the distribution brings with it."""
        return DISTRIBUTIONS[self.distribution]

    @property
    def brought(self) -> tuple[str, ...]:
        """The names in `installed`, and the GPU software that the distribution implies."""
        implied = self.defaults.gpu_software
        # A file that asks for the GPU Operator's driver or toolkit has switched GKE's own device plugin off.
        replaced = implied == DEVICE_PLUGIN and "operator" in (self.driver, self.toolkit)
        if not implied or replaced or self.installed.keys() & {GPU_OPERATOR, DEVICE_PLUGIN}:
            return tuple(self.installed)
        return (implied, *self.installed)

    @property
    def has_only_device_plugin(self) -> bool:
        """Whether the nodes offer their GPUs without any GPU Operator."""
        return DEVICE_PLUGIN in self.brought

    def brings(self, addon: str) -> bool:
        """Whether the cluster has the add-on of that key already, or something that takes its place."""
        return addon in self.brought or (addon == GPU_OPERATOR and self.has_only_device_plugin)

    def namespace_of(self, addon: str) -> str | None:
        """Where an add-on that the cluster brings runs. None if that is where gpuyard would install it."""
        name = DEVICE_PLUGIN if addon == GPU_OPERATOR and self.has_only_device_plugin else addon
        if name not in self.brought:
            return None
        given = self.installed[name].namespace if name in self.installed else None
        return given or {DEVICE_PLUGIN: "kube-system", **dict(self.defaults.namespaces)}.get(name)
