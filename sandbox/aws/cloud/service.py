"""The base class of the AWS services that the sandbox implements in place of moto."""

import json
from typing import Any, ClassVar

from moto.core.exceptions import ServiceException
from moto.core.responses import BaseResponse
from moto.ec2.models import ec2_backends
from moto.iam.models import iam_backends

from gpuyard.sandbox.aws import ACCOUNT

# One thing that AWS holds, in the shape in which its API describes it.
Record = dict[str, Any]


class Service(BaseResponse):
    """One AWS service. moto calls the method that is named after the request's operation."""

    NAME: ClassVar[str]

    def __init__(self) -> None:
        super().__init__(service_name=self.NAME)
        self.automated_parameter_parsing = True

    @property
    def ec2(self) -> Any:
        """moto's EC2 backend in the request's region."""
        return ec2_backends[ACCOUNT][self.region]

    def arn(self, resource: str) -> str:
        """The ARN of one of this service's resources, in the request's region."""
        return f"arn:{self.partition}:{self.NAME}:{self.region}:{ACCOUNT}:{resource}"

    def requested(self, *keys: str) -> Record:
        """The request's parameters among `keys`, without those that it omits."""
        return {key: self.params[key] for key in keys if self.params.get(key) is not None}

    def subnets(self, ids: list[str], error_code: str) -> list[Any]:
        """moto's subnets with these ids. An unknown id fails the request with `error_code`."""
        known = {subnet.id: subnet for subnet in self.ec2.describe_subnets()}
        for missing in sorted(set(ids) - known.keys()):
            raise ServiceException(error_code, f"The subnet ID '{missing}' does not exist")
        return [known[subnet_id] for subnet_id in ids]

    def role_trusts(self, arn: str, service: str) -> bool:
        """Whether the IAM role exists and lets the AWS service assume it."""
        roles = iam_backends[ACCOUNT][self.partition].roles.values()
        documents = [json.loads(role.assume_role_policy_document) for role in roles if role.arn == arn]
        return any(
            statement["Effect"] == "Allow" and service in _listed(statement.get("Principal", {}).get("Service"))
            for document in documents
            for statement in _listed(document["Statement"])
        )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
