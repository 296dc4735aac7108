"""moto's IAM, with the user's ARNs for existing roles and policies."""

from typing import Any

from moto.core.responses import ActionResult
from moto.iam.responses import IamResponse

from gpuyard.sandbox.aws import EXISTING_ID_TAG


def existing_id(tags: list[dict[str, str]] | None) -> str | None:
    """The id or ARN that a resource's tags ask for, if it stands for one that the user's account already has."""
    return next((tag["Value"] for tag in tags or [] if tag["Key"] == EXISTING_ID_TAG), None)


class Iam(IamResponse):
    """The IAM API. A role or policy that asks for an ARN is moved into that ARN's account."""

    def create_role(self) -> ActionResult:
        return self._with_existing_arn(super().create_role(), "Role")

    def create_policy(self) -> ActionResult:
        return self._with_existing_arn(super().create_policy(), "Policy")

    def _with_existing_arn(self, reply: ActionResult, key: str) -> ActionResult:
        if arn := existing_id(self._get_param("Tags")):
            made: Any = reply.result
            if key == "Policy":
                self.backend.managed_policies[arn] = self.backend.managed_policies.pop(made[key].arn)
            made[key].account_id = arn.split(":")[4]
        return reply
