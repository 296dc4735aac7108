"""Kyverno, which verifies the signatures of teams' images."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Opening
from gpuyard.spec.addons.record import Addon, Pods, Switch, pod_monitor
from gpuyard.spec.base import Link, Model, Name, refuse, shaped

_NAMESPACE = "kyverno"
_PUBLIC_KEY = r"-----BEGIN PUBLIC KEY-----\r?\n[A-Za-z0-9+/=\r\n]+-----END PUBLIC KEY-----"
_REGISTRY = r"([a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?)(/[a-z0-9._-]+)*"


class SignerSpec(Model):
    """Who must have signed the images of one registry: a cosign key, or a keyless identity."""

    registry: Annotated[str, shaped("registry", "a host with an optional path", _REGISTRY, "ghcr.io/acme")] = Field(
        description="The registry, with an optional path, from which teams' images must be signed."
    )
    key: Annotated[str, Field(pattern=rf"^\s*{_PUBLIC_KEY}\s*$")] | None = Field(
        None, description="The signer's cosign public key, in PEM."
    )
    issuer: Link | None = Field(None, description="The OIDC issuer of the signer's identity, for keyless signatures.")
    subject: str | None = Field(
        None, min_length=1, description="The signer's identity at that issuer, for keyless signatures."
    )
    transparency_log: bool = Field(True, description="Whether a key's signatures must be in Sigstore's public log.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        keyless = (self.issuer, self.subject)
        if any(keyless) if self.key else not all(keyless):
            refuse("signer", "A signer has either a key, or an issuer and a subject.", "Give exactly one of the two.")
        if not self.key and not self.transparency_log:
            refuse(
                "signer",
                "A keyless signature needs the transparency log.",
                "Remove transparencyLog, or sign with a key.",
            )
        return self


class KyvernoSpec(Model):
    """The settings of Kyverno."""

    signers: dict[Name, SignerSpec] = Field(
        {}, description="The signers, by name. Each says who must have signed one registry's images."
    )
    enforce: bool = Field(
        True, description="Whether a pod with an unsigned image is refused. If false, it only gets a warning."
    )


_CHART = Chart(
    key="kyverno",
    repository="https://kyverno.github.io/kyverno/",
    version="3.9.0",
    images=(
        Image(
            "admissionController.initContainer.image",
            "{registry=reg.kyverno.io}/{repository=kyverno/kyvernopre}:{tag=v1.19.0}",
        ),
        Image(
            "admissionController.container.image",
            "{registry=reg.kyverno.io}/{repository=kyverno/kyverno}:{tag=v1.19.0}",
        ),
        Image(
            "backgroundController.image",
            "{registry=reg.kyverno.io}/{repository=kyverno/background-controller}:{tag=v1.19.0}",
        ),
        Image(
            "cleanupController.image", "{registry=reg.kyverno.io}/{repository=kyverno/cleanup-controller}:{tag=v1.19.0}"
        ),
        Image(
            "reportsController.image", "{registry=reg.kyverno.io}/{repository=kyverno/reports-controller}:{tag=v1.19.0}"
        ),
        Image("crds.migration.image", "{registry=reg.kyverno.io}/{repository=kyverno/kyverno-cli}:{tag=v1.19.0}"),
        Image("webhooksCleanup.image", "{registry=ghcr.io}/{repository=kyverno/readiness-checker}:{tag=v1.19.0}"),
    ),
    pull_secrets={"global.imagePullSecrets": "objects"},
    upgrade_crds=False,
)

ADDON = Addon(
    key="kyverno",
    component="gpuyard.components.addons.kyverno:Kyverno",
    stage="services",
    when=Switch("Verifies images' signatures.", KyvernoSpec),
    needs=(),
    namespace=_NAMESPACE,
    pod_security="restricted",
    charts=(_CHART,),
    pods=(Pods(2, 100, 128), Pods(3, 100, 64)),
    monitors=(pod_monitor(_NAMESPACE, "metrics-port", "metrics"),),
    job_kinds=(),
    access=Opening(),
)
