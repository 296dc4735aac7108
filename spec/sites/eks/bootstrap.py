"""Everything under `gpuyard:bootstrap`: what an AWS account needs before its first cluster."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import Field, ValidationError

from gpuyard.spec.base import Model, Name, OneOrMore, shaped
from gpuyard.spec.findings import Finding, Refused
from gpuyard.spec.loading.empty_keys import empty_key, lacks_space, missing_space
from gpuyard.spec.loading.layout import fields_of, places
from gpuyard.spec.sites.eks.account import IamPath, PolicyArn

GITHUB = "token.actions.githubusercontent.com"

# A wildcard in any of these would go into a trust policy.
_Repository = Annotated[
    str, shaped("repository", "one GitHub repository", r"[\w-]+(@\d+)?/[\w.-]+(@\d+)?", "OWNER@ID/NAME@ID")
]
_Environment = Annotated[str, shaped("environment", "one GitHub environment", r"[\w.-]+", "prod")]
_Bucket = Annotated[str, shaped("bucket", "one bucket", r"[a-z0-9][a-z0-9.-]{2,62}", "corp-ml-archive")]
_Provider = Annotated[
    str,
    shaped(
        "arn",
        "the ARN of GitHub's identity provider",
        rf"arn:aws[a-z-]*:iam::\d{{12}}:oidc-provider/{GITHUB}",
        f"arn:aws:iam::123456789012:oidc-provider/{GITHUB}",
    ),
]


class BootstrapSpec(Model):
    name: Name = Field("gpuyard", description="What the names of the bucket and the roles begin with.")
    repository: _Repository = Field(description="The GitHub repository whose workflows may log in.")
    environments: Annotated[tuple[_Environment, ...], OneOrMore] = Field(
        min_length=1, description="The GitHub environments whose jobs may deploy: one for each stack."
    )
    identity_provider: _Provider | None = Field(
        None, description="GitHub's identity provider, if the account has it. An account can have only one."
    )
    permissions_boundary: PolicyArn | None = Field(
        None, description="The boundary of both roles, and of every role that a deployment makes."
    )
    path: IamPath = Field(
        "/", description="The path of both roles, and the only one where a deployment may make roles."
    )
    buckets: Annotated[tuple[_Bucket, ...], OneOrMore] = Field(
        (), description="Buckets that exist and that stacks use as stores. A preview may describe and list them."
    )
    tags: dict[str, str] = Field({}, description="Tags for every resource.")
    protect: bool = Field(True, description="Refuses to delete the bucket and the key.")

    @classmethod
    def read(cls, raw: Any, outside: Iterable[str] = ()) -> "BootstrapSpec":
        """Raises `Refused` with every mistake. `outside` names the settings that stand beside `gpuyard:bootstrap`."""
        if slips := list(_slips(raw, outside)):
            raise Refused(slips)
        try:
            return cls.model_validate(raw)
        except ValidationError as failure:
            keys = ", ".join(fields_of([cls]))
            raise Refused(
                Finding(
                    "bootstrap",
                    "error",
                    ".".join(map(str, error["loc"])),
                    error["msg"],
                    error.get("ctx", {}).get("fix", f"The keys are: {keys}."),
                )
                for error in failure.errors()
            ) from None


def _slips(raw: Any, outside: Iterable[str]) -> Iterator[Finding]:
    """Mistakes in typing that would drop a setting."""
    for place in places(raw, BootstrapSpec):
        if lacks_space(place, quoted=()):
            yield missing_space(place.keys)
        elif place.value is None:
            yield from empty_key(place, is_blank=False)
    for key in outside if isinstance(raw, dict) else ():
        # A program may well have a `name` of its own.
        if key in fields_of([BootstrapSpec]) and key not in (*raw, "name"):
            message = f"`{key}` stands outside gpuyard:bootstrap, so gpuyard does not see it."
            yield Finding("misplaced-key", "error", key, message, f"Indent `{key}` below gpuyard:bootstrap.")
