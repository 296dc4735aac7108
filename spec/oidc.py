"""The settings of an OpenID Connect provider that people log in through."""

from typing import Annotated

from pydantic import AfterValidator, Field

from gpuyard.spec.base import Model, OneOrMore, refuse


def _issuer(url: str) -> str:
    if not url.startswith("https://"):
        fix = "Give the `issuer` of the provider's /.well-known/openid-configuration, which starts with https://."
        refuse("oidc", f"Kubernetes takes no tokens from {url!r}.", fix)
    return url


class OidcClient(Model):
    """The OIDC client that a kubeconfig logs in with.

    It must be a public client, because a kubeconfig holds no secret.
    """

    issuer: Annotated[str, AfterValidator(_issuer)] = Field(description="The provider's issuer URL.")
    client_id: str = Field(min_length=1, description="The id of the client that tokens are issued to.")
    scopes: Annotated[tuple[str, ...], OneOrMore] = Field(
        (), description="Extra scopes to request, such as `groups` if the provider needs that to list groups."
    )

    @property
    def all_scopes(self) -> tuple[str, ...]:
        """Every extra scope that a login must request."""
        return self.scopes
