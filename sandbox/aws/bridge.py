"""What pulumi-aws adds to the Terraform provider, for the services that a cluster uses.

The tables follow provider/resource_overrides.go and provider/autonaming.go in github.com/pulumi/pulumi-aws.
"""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from gpuyard.sandbox.aws.sdk import split_token
from gpuyard.sandbox.aws.shapes import Shape
from gpuyard.sandbox.provider import ProviderError

RENAMED = {
    "aws:autoscaling/tag:Tag": "aws_autoscaling_group_tag",
    "aws:ec2/securityGroupAssociation:SecurityGroupAssociation": "aws_vpc_endpoint_security_group_association",
    "aws:lb/loadBalancer:LoadBalancer": "aws_lb",
    "aws:rds/instance:Instance": "aws_db_instance",
    "aws:rds/subnetGroup:SubnetGroup": "aws_db_subnet_group",
    "aws:s3/bucketReplicationConfig:BucketReplicationConfig": "aws_s3_bucket_replication_configuration",
    "aws:s3/bucketObjectv2:BucketObjectv2": "aws_s3_object",
}
# The argument in which each type gets a generated name, and its longest length. Any other type with a `name` argument
# has that generated, in up to 255 characters.
GENERATED_NAMES = {
    "aws_efs_file_system": ("creationToken", 255),
    "aws_eks_node_group": ("nodeGroupName", 255),
    "aws_iam_role": ("name", 64),
    "aws_key_pair": ("keyName", 255),
    "aws_kms_alias": ("name", 238),
    "aws_s3_bucket": ("bucket", 63),
    "aws_sns_topic": ("name", 80),
    "aws_sqs_queue": ("name", 80),
}
DEFAULTS = {"aws_security_group": {"description": "Managed by Pulumi"}}
DELETED_BEFORE_REPLACED = {
    "aws_efs_mount_target",
    "aws_iam_policy_attachment",
    "aws_iam_role_policy_attachment",
    "aws_security_group_rule",
}
GENERATED = "__defaults"


def terraform_type(token: str, types: Mapping[str, Any]) -> str:
    """The name among Terraform's `types` that a Pulumi token stands for."""
    if token in RENAMED:
        return RENAMED[token]
    module, member = split_token(token)
    member = member.removeprefix("get").lower()
    by_letters = {name.replace("_", ""): name for name in types}
    # Terraform's oldest types, such as aws_vpc, do not name their service.
    for prefix in (module, "") if module in ("ec2", "index") else (module,):
        if found := by_letters.get(f"aws{prefix}{member}"):
            return found
    raise ProviderError(f"{token} maps to nothing in the sandbox's terraform-provider-aws")


def with_defaults(
    type_name: str, shape: Shape, name: str, news: Mapping[str, Any], olds: Mapping[str, Any], seed: bytes
) -> dict[str, Any]:
    """The inputs, with pulumi-aws's defaults and, if they name no resource, the old or a newly generated name."""
    inputs = {**DEFAULTS.get(type_name, {}), **{key: value for key, value in news.items() if value is not None}}
    key, limit = _generated_name(type_name, shape)
    if not key or key in inputs or f"{key}Prefix" in inputs:
        return inputs
    if olds.get(key):
        return {**inputs, key: olds[key], GENERATED: [key]}
    generated = f"{name}-{hashlib.sha256(seed).hexdigest()[:7]}"
    if len(generated) > limit:
        raise ProviderError(f"{key} cannot be generated: '{name}-' and 7 random characters are more than {limit}")
    if type_name == "aws_s3_bucket":
        generated = generated.lower()
    if type_name == "aws_kms_alias":
        generated = f"alias/{generated.removeprefix('alias/')}"
    return {**inputs, key: generated, GENERATED: [key]}


def deletes_before_replacing(type_name: str, shape: Shape, inputs: Mapping[str, Any]) -> bool:
    """Whether a replacement deletes the old resource first, as it must if both would have the name that the program
    chose.
    """
    key, _ = _generated_name(type_name, shape)
    return type_name in DELETED_BEFORE_REPLACED or (key in inputs and GENERATED not in inputs)


def ignoring(paths: list[str], news: Any, state: Any) -> Any:
    """The inputs, with the live value at each path of `ignoreChanges`."""
    for path in paths:
        steps = [quoted or plain for quoted, plain in re.findall(r'\["(.*?)"\]|([^.\[\]]+)', path)]
        news = _copy(steps, news, state)
    return news


def _copy(steps: list[str], new: Any, old: Any) -> Any:
    if not steps:
        return old
    step, *rest = steps
    if isinstance(new, list) and isinstance(old, list):
        return [
            _copy(rest, item, old[index]) if step in ("*", str(index)) and index < len(old) else item
            for index, item in enumerate(new)
        ]
    if isinstance(new, dict) and isinstance(old, dict):
        keys = new.keys() | old.keys() if step == "*" else {step}
        merged = {**new, **{key: _copy(rest, new.get(key), old.get(key)) for key in keys}}
        return {key: value for key, value in merged.items() if value is not None}
    return new


def _generated_name(type_name: str, shape: Shape) -> tuple[str, int]:
    has_name = "name" in shape.fields and shape.fields["name"].settable
    return GENERATED_NAMES.get(type_name, ("name" if has_name else "", 255))
