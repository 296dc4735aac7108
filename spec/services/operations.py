"""Services for delivery, secrets, backups, cost and security, and users' own charts."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from gpuyard.spec.addons.data_stores import KeepsData, ObjectStoreSpec, Port
from gpuyard.spec.base import AnyCase, Model, Name, OneOrMore, refuse
from gpuyard.spec.monitoring import Link
from gpuyard.spec.services.ml import Teams
from gpuyard.spec.sites.eks.account import shaped
from gpuyard.spec.thresholds import Duration
from gpuyard.spec.workloads.common import Schedule

_PUBLIC_KEY = r"-----BEGIN PUBLIC KEY-----\r?\n[A-Za-z0-9+/=\r\n]+-----END PUBLIC KEY-----"
_REGISTRY = r"([a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?)(/[a-z0-9._-]+)*"


class ArgoCdSpec(Model):
    repositories: dict[str, Annotated[tuple[str, ...], OneOrMore]] = Field(
        {}, description="By team, the repositories that it may deploy from, with `*` for any text. By default, all."
    )


class ExternalSecretsSpec(Model):
    prefix: Annotated[str, shaped("service-value", "a prefix", r"[\w+=.@-]+(/[\w+=.@-]+)*/?", "ml/prod")] | None = (
        Field(None, description="A team reads the secrets named `PREFIX/TEAM/...`. By default, the cluster's name.")
    )


class VeleroSpec(KeepsData):
    schedule: Schedule = Field("0 3 * * *", description="When teams' namespaces are backed up, as cron, in UTC.")
    keep: Duration = Field(30 * 86400, description="How long a backup is kept.")
    replica_region: (
        Annotated[Annotated[str, shaped("service-value", "a region", r"[a-z]{2}(-[a-z]+)+-\d", "us-east-2")], AnyCase]
        | None
    ) = Field(None, description="A second region, to which the bucket is replicated.")
    object_store: ObjectStoreSpec | None = Field(None, description="Your own. By default, on EKS, a bucket.")


class OpencostSpec(Model):
    prometheus_url: Link | None = Field(None, description="With `monitoring.existing`, that Prometheus's address.")


class SignerSpec(Model):
    registry: Annotated[str, shaped("registry", "a host with an optional path", _REGISTRY, "ghcr.io/acme")] = Field(
        description="Teams' images from here must be signed."
    )
    key: Annotated[str, Field(pattern=rf"^\s*{_PUBLIC_KEY}\s*$")] | None = Field(
        None, description="The signer's cosign public key, in PEM."
    )
    issuer: Link | None = Field(None, description="For keyless signatures, who vouches for the signer.")
    subject: str | None = Field(None, min_length=1, description="For keyless signatures, the signer.")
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
    signers: dict[Name, SignerSpec] = Field({}, description="Who must have signed the images of which registry.")
    enforce: bool = Field(True, description="Whether an unsigned image is refused, or only warned of.")


class FalcoSpec(Model):
    priority: Annotated[Literal["critical", "error", "warning", "notice"], AnyCase] = Field(
        "warning", description="The least priority of a Falco rule that becomes an alert."
    )
    alertmanager_url: Link | None = Field(None, description="With `monitoring.existing`, that Alertmanager's address.")


class CustomSpec(KeepsData):
    """A chart of your own, in a namespace of its name."""

    repository: Annotated[
        str, shaped("service-value", "a repository", r"(https?|oci)://[^\s@]+", "https://charts.example")
    ] = Field(description="A chart repository. An `oci://` address is the chart's whole reference.")
    chart: str | None = Field(None, min_length=1, description="The chart's name. By default, the service's.")
    version: Annotated[
        str, shaped("service-value", "one exact version", r"v?\d+\.\d+\.\d+([-+][\w.+-]+)?", "1.2.3")
    ] = Field(description="The chart's version.")
    values: dict[str, Any] = Field({}, description="Helm values. `${bucket}` and `${region}` in them are filled in.")
    bucket: bool = Field(False, description="On EKS, makes a bucket that `serviceAccount` may read and write.")
    service_account: str | None = Field(None, min_length=1, description="Of its pods. By default, the service's name.")
    port: Port | None = Field(
        None, description="A port of its pods that teams may reach. Other callers are then denied."
    )
    teams: Teams = Field(None, description="Who may reach `port`. By default, every team.")
    metrics_port: str | None = Field(None, min_length=1, description="The name of a container port to scrape.")
    pod_security: Annotated[Literal["privileged", "baseline", "restricted"], AnyCase] = Field(
        "baseline", description="The Pod Security level that its namespace enforces."
    )
