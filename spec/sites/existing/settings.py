"""The `existing` section of a stack file, for a cluster that gpuyard did not create."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from gpuyard.spec.addons.catalog import ADDONS
from gpuyard.spec.base import AnyCase, Model, OneOrMore
from gpuyard.spec.deferred import imported_on_use
from gpuyard.spec.oidc import OidcClient
from gpuyard.spec.sites.profile import Installer
from gpuyard.spec.storage import AbsolutePath

Source = Annotated[Installer, AnyCase]

if TYPE_CHECKING:
    _Adoptable = str
else:
    _Adoptable = imported_on_use(lambda: Literal[tuple(key for key, addon in ADDONS.items() if addon.adoptable)])


class ContainerdSpec(Model):
    """Where containerd is on each node."""

    socket: AbsolutePath = Field(description="containerd's socket on each node.")
    config: AbsolutePath = Field(description="containerd's configuration file on each node.")


class ExistingSpec(Model):
    """A cluster that is running already, and what its nodes bring with them."""

    context: str = Field(min_length=1, description="The kubeconfig context. The current one is never used.")
    distribution: Annotated[Literal["kubeadm", "k3s", "rke2", "other"], AnyCase] = Field(
        description="The Kubernetes distribution, which decides where containerd's socket and configuration are."
    )
    containerd: ContainerdSpec | None = Field(None, description="containerd's paths. `distribution: other` needs them.")
    driver: Source = Field("operator", description="Who installs the GPU driver. DGX OS has its own: `host`.")
    toolkit: Source = Field("operator", description="Who installs NVIDIA's container toolkit.")
    nic_driver: Source = Field("operator", description="Who installs the driver of the RDMA adapters.")
    storage_class: str | None = Field(
        None, description="A StorageClass that the cluster already has, for the platform's own volumes."
    )
    installed: Annotated[tuple[Annotated[_Adoptable, AnyCase], ...], OneOrMore] = Field(
        (), description="Operators that the cluster already has. gpuyard uses them, and never changes or deletes them."
    )
    oidc: OidcClient | None = Field(
        None, description="The OIDC provider whose tokens the API server accepts, for `gpuyard kubeconfig`."
    )

    @property
    def containerd_paths(self) -> ContainerdSpec | None:
        """containerd's paths, as given or as the distribution has them. None if they are containerd's defaults."""
        if self.containerd or self.distribution not in ("k3s", "rke2"):
            return self.containerd
        return ContainerdSpec(
            socket="/run/k3s/containerd/containerd.sock",
            config=f"/var/lib/rancher/{self.distribution}/agent/etc/containerd/config.toml",
        )
