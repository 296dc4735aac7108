"""A random password that is generated once, and kept in the state as a secret."""

import secrets
from typing import TypedDict

import pulumi
from pulumi.dynamic import Resource

from gpuyard.components.dynamic.provider import Outputs, Provider


class PasswordInputs(TypedDict):
    result: str
    """Output: the password."""


class PasswordProvider(Provider[PasswordInputs]):
    """Generates the password on creation. It has no inputs, and never updates."""

    fixed_id = "password"

    def on_create(self, new: PasswordInputs) -> Outputs:
        return {"result": secrets.token_hex(20)}


class Password(Resource, module="gpuyard", name="Password"):
    """A password of 40 hexadecimal digits."""

    result: pulumi.Output[str]

    def __init__(self, name: str, opts: pulumi.ResourceOptions) -> None:
        hidden = pulumi.ResourceOptions(additional_secret_outputs=["result"])
        super().__init__(PasswordProvider(), name, {"result": None}, opts.merge(hidden))
