"""A private, encrypted S3 bucket, its settings, and the IAM rights to use one."""

from collections.abc import Mapping
from typing import Any

import pulumi
import pulumi_aws as aws

from gpuyard.components.aws import iam
from gpuyard.components.aws.protection import guarded
from gpuyard.components.base import Component

UPLOAD_DAYS = 7
"""The age at which an unfinished upload is aborted. S3 bills its parts, though no listing of objects shows them."""


def private_bucket(
    name: str,
    owner: Component,
    tags: Mapping[str, Any],
    *,
    protect: bool,
    retain: bool = False,
    kms_key: str | None = None,
    region: str | None = None,
    admits: tuple[pulumi.Input[str], bool] | None = None,
) -> aws.s3.Bucket:
    """Declares a bucket that is encrypted, closed to the public and reached only by TLS. Give it a `lifecycle` too.

    Unless it is protected or retained, deleting it deletes its objects. `admits` is the ARN of a role that its policy
    lets read them, and whether that role may also write.
    """
    bucket = aws.s3.Bucket(
        name,
        bucket_prefix=iam.name_prefix(name.lower().replace("_", "-").replace(".", "-")),
        force_destroy=not protect and not retain,
        tags=tags,
        region=region,
        opts=guarded(owner.child(protect=protect, retain_on_delete=retain)),
    )
    # The settings are always retained: S3 deletes them with their bucket, and a retained bucket must keep them.
    private = aws.s3.BucketPublicAccessBlock(
        name,
        bucket=bucket.id,
        region=region,
        block_public_acls=True,
        block_public_policy=True,
        ignore_public_acls=True,
        restrict_public_buckets=True,
        opts=owner.child(retain_on_delete=True),
    )
    encryption = aws.s3.BucketServerSideEncryptionConfigurationRuleArgs(
        apply_server_side_encryption_by_default=aws.s3.BucketServerSideEncryptionConfigurationRuleApplyServerSideEncryptionByDefaultArgs(
            sse_algorithm="aws:kms" if kms_key else "AES256", kms_master_key_id=kms_key
        ),
        bucket_key_enabled=bool(kms_key),
    )
    aws.s3.BucketServerSideEncryptionConfiguration(
        name, bucket=bucket.id, region=region, rules=[encryption], opts=owner.child(retain_on_delete=True)
    )
    statements = [iam.deny_plain_text("s3", [bucket.arn, pulumi.Output.concat(bucket.arn, "/*")])]
    if admits:
        role, write = admits
        statements += [each | {"Principal": {"AWS": role}} for each in bucket_rights(bucket.arn, write=write)]
    policy = iam.document(statements)
    # S3 refuses a policy while the public access block is being written.
    aws.s3.BucketPolicy(
        name, bucket=bucket.id, region=region, policy=policy, opts=owner.child(private, retain_on_delete=True)
    )
    return bucket


def versioning(
    name: str, owner: Component, bucket: aws.s3.Bucket, *, enabled: bool = True, region: str | None = None
) -> pulumi.Resource:
    """Turns the bucket's versioning on, or suspends it."""
    return aws.s3.BucketVersioning(
        name,
        bucket=bucket.id,
        region=region,
        versioning_configuration={"status": "Enabled" if enabled else "Suspended"},
        opts=owner.child(retain_on_delete=True),
    )


def lifecycle(
    name: str,
    owner: Component,
    bucket: aws.s3.Bucket,
    *after: pulumi.Resource,
    expire_days: int | None = None,
    old_version_days: int | None = None,
    old_version_prefix: str | None = None,
    region: str | None = None,
) -> None:
    """Declares the rules that abort unfinished uploads and expire old objects and versions. A bucket has one set."""
    rules: list[aws.s3.BucketLifecycleConfigurationRuleArgsDict] = [
        {
            "id": "unfinished-uploads",
            "status": "Enabled",
            "filter": {},
            "abort_incomplete_multipart_upload": {"days_after_initiation": UPLOAD_DAYS},
        }
    ]
    if expire_days:
        rules.append({"id": "old-objects", "status": "Enabled", "filter": {}, "expiration": {"days": expire_days}})
    if old_version_days:
        rules.append(
            {
                "id": "old-versions",
                "status": "Enabled",
                "filter": {"prefix": old_version_prefix} if old_version_prefix else {},
                "noncurrent_version_expiration": {"noncurrent_days": old_version_days},
            }
        )
    options = owner.child(*after, retain_on_delete=True)
    aws.s3.BucketLifecycleConfiguration(name, bucket=bucket.id, region=region, rules=rules, opts=options)


def bucket_rights(arn: pulumi.Input[str], *, write: bool, kms_key: str | None = None) -> list[iam.Statement]:
    """The IAM statements to read, or also write, the objects of the bucket `arn`, and to use its KMS key."""
    on_objects = ["s3:GetObject", *(["s3:PutObject", "s3:AbortMultipartUpload", "s3:DeleteObject"] if write else [])]
    rights = [iam.allow(["s3:ListBucket"], arn), iam.allow(on_objects, pulumi.Output.concat(arn, "/*"))]
    if kms_key:
        rights.append(iam.allow(["kms:Decrypt", *(["kms:GenerateDataKey"] if write else [])], kms_key))
    return rights
