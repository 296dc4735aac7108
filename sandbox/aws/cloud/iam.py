"""moto's IAM, where what the user's account holds already gets the user's ARN."""

from typing import Any

from moto.core.responses import ActionResult
from moto.iam.responses import IamResponse

from gpuyard.sandbox.aws import EXISTING_ID_TAG


def given_id(tags: list[dict[str, str]] | None) -> str | None:
    return next((tag["Value"] for tag in tags or [] if tag["Key"] == EXISTING_ID_TAG), None)


class Iam(IamResponse):
    def create_role(self) -> ActionResult:
        return self._in_given_account(super().create_role(), "Role")

    def create_policy(self) -> ActionResult:
        return self._in_given_account(super().create_policy(), "Policy")

    def _in_given_account(self, reply: ActionResult, key: str) -> ActionResult:
        if arn := given_id(self._get_param("Tags")):
            made: Any = reply.result
            if key == "Policy":
                self.backend.managed_policies[arn] = self.backend.managed_policies.pop(made[key].arn)
            made[key].account_id = arn.split(":")[4]
        return reply
