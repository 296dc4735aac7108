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

# These values go into IAM policies, so they must hold no wildcard.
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
    """The state bucket, its KMS key, and the two IAM roles with which GitHub Actions previews and deploys."""

    name: Name = Field("gpuyard", description="The prefix of the bucket's and the roles' names.")
    repository: _Repository = Field(description="The GitHub repository whose workflows may log in.")
    environments: Annotated[tuple[_Environment, ...], OneOrMore] = Field(
        min_length=1, description="The GitHub environments whose jobs may deploy: one for each stack."
    )
    identity_provider: _Provider | None = Field(
        None, description="GitHub's identity provider, if the account has it. An account can have only one."
    )
    permissions_boundary: PolicyArn | None = Field(
        None, description="The permissions boundary of both roles, and of every role that a deployment creates."
    )
    path: IamPath = Field(
        "/", description="The IAM path of both roles, and the only path in which a deployment may create roles."
    )
    buckets: Annotated[tuple[_Bucket, ...], OneOrMore] = Field(
        (), description="Buckets that exist and that stacks use as stores. A preview may describe and list them."
    )
    tags: dict[str, str] = Field({}, description="Tags for every resource.")
    protect: bool = Field(True, description="Refuses to delete the bucket and the key.")

    @classmethod
    def read(cls, raw: Any, outside: Iterable[str] = ()) -> "BootstrapSpec":
        """Parses `raw`, or raises `Refused`. `outside` are the config keys that stand beside `gpuyard:bootstrap`."""
        if mistakes := list(_typing_mistakes(raw, outside)):
            raise Refused(mistakes)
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


def _typing_mistakes(raw: Any, outside: Iterable[str]) -> Iterator[Finding]:
    """Findings for the typing mistakes that would silently drop a setting."""
    for place in places(raw, BootstrapSpec):
        if lacks_space(place, quoted=()):
            yield missing_space(place.keys)
        elif place.value is None:
            yield from empty_key(place, is_blank=False)
    for key in outside if isinstance(raw, dict) else ():
        # `name` is not reported, because a program may have a setting of its own by that name.
        if key in fields_of([BootstrapSpec]) and key not in (*raw, "name"):
            message = f"`{key}` stands outside gpuyard:bootstrap, so gpuyard does not see it."
            yield Finding("misplaced-key", "error", key, message, f"Indent `{key}` below gpuyard:bootstrap.")
