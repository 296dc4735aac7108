"""External Secrets, which copies teams' secrets from AWS Secrets Manager."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from gpuyard.spec.addons.chart import Chart, Image
from gpuyard.spec.addons.opening import Kinds, Opening
from gpuyard.spec.addons.record import Addon, Pods, Switch, pod_monitor
from gpuyard.spec.base import Model, shaped
from gpuyard.spec.sites.features import Feature, SiteNeed

if TYPE_CHECKING:
    from gpuyard.spec.resolved import Cluster

_NAMESPACE = "external-secrets"
GROUP = "external-secrets.io"


class ExternalSecretsSpec(Model):
    """The settings of External Secrets."""

    prefix: Annotated[str, shaped("service-value", "a prefix", r"[\w+=.@-]+(/[\w+=.@-]+)*/?", "ml/prod")] | None = (
        Field(None, description="A team reads the secrets named `PREFIX/TEAM/...`. By default, the cluster's name.")
    )


_CHART = Chart(
    key="external-secrets",
    repository="https://charts.external-secrets.io",
    version="2.6.0",
    images=(
        Image("image", "{repository=ghcr.io/external-secrets/external-secrets}:{tag=v2.6.0}"),
        Image("webhook.image", "{repository=ghcr.io/external-secrets/external-secrets}:{tag=v2.6.0}"),
        Image("certController.image", "{repository=ghcr.io/external-secrets/external-secrets}:{tag=v2.6.0}"),
    ),
    pull_secrets={"global.imagePullSecrets": "objects"},
    upgrade_crds=False,
)


def _site_needs(_cluster: "Cluster") -> Iterator[SiteNeed]:
    need = "External Secrets reads AWS Secrets Manager"
    fix = "Remove `externalSecrets`. For another provider, use `services.custom`."
    yield SiteNeed(Feature.CLOUD_IDENTITY, "services.externalSecrets", need, fix)


ADDON = Addon(
    key="external-secrets",
    component="gpuyard.components.addons.external_secrets:ExternalSecrets",
    stage="services",
    when=Switch("Teams' Secrets from AWS Secrets Manager.", ExternalSecretsSpec),
    needs=(),
    namespace=_NAMESPACE,
    pod_security="restricted",
    charts=(_CHART,),
    pods=(Pods(3),),
    monitors=(pod_monitor(_NAMESPACE, "metrics"),),
    job_kinds=(),
    access=Opening(
        # Teams may not write a SecretStore, since it could name another team's IAM role.
        read=[Kinds(GROUP, ["secretstores"])],
        write={"engineer": [Kinds(GROUP, ["externalsecrets"])]},
    ),
    site_needs=_site_needs,
)
