"""Shared stores, and storage classes for private volumes."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from gpuyard.spec.base import AnyCase, Model, OneOrMore, shaped
from gpuyard.spec.quantity import Size
from gpuyard.spec.sites.eks.account import KeyArn

DEFAULT_CLASS = "gp3"
"""The storage class of an EKS cluster for claims that name none."""

BACKUP_DAYS = 35
"""How long a store's backups are kept. It is the default of EFS's automatic backups."""

AbsolutePath = Annotated[str, StringConstraints(pattern=r"^/")]


class SharedSpec(Model):
    """A store that teams are given with `volumes`."""

    protect: bool | None = Field(None, description="Overrides the cluster's `protect` for this store.")


class AwsStoreSpec(SharedSpec):
    retain: bool = Field(False, description="Leaves the store in the account when the stack deletes it.")
    kms_key: KeyArn | None = Field(None, description="The ARN of the KMS key that encrypts it, in place of AWS's.")
    backup: bool | None = Field(
        None, description=f"Daily backups, or a bucket's old versions, for {BACKUP_DAYS} days. On by default for EFS."
    )

    @property
    def backed_up(self) -> bool:
        """Whether gpuyard has AWS keep backups of it."""
        return bool(self.backup) and not self.existing_id

    @property
    def existing_id(self) -> str | None:
        """The id or name of a store that exists, which gpuyard uses and never deletes."""
        raise NotImplementedError


class FileSystemSpec(AwsStoreSpec):
    id: (
        Annotated[str, shaped("store-id", "a file system's id", r"fs-[0-9a-f]{8,40}", "fs-0123456789abcdef0")] | None
    ) = Field(None, description="A file system that exists. gpuyard never deletes it.")
    security_group: (
        Annotated[str, shaped("store-id", "a security group's id", r"sg-[0-9a-f]{8,17}", "sg-0123456789abcdef0")] | None
    ) = Field(None, description="With `id`, the file system's security group, to which rules for the nodes are added.")

    @property
    def existing_id(self) -> str | None:
        return self.id


class EfsSpec(FileSystemSpec):
    kind: Literal["efs"] = "efs"
    mount_targets: bool = Field(
        False, description="With `id`, makes mount targets for a file system that has none, such as a retained one."
    )
    path: AbsolutePath = Field("/data", description="The folder that teams see. It is made if it is not there.")
    owner: int = Field(1000, ge=0, lt=2**32, description="The user and group id as which every pod acts.")

    @property
    def backed_up(self) -> bool:
        return self.backup is not False and not self.id


class LustreSpec(FileSystemSpec):
    kind: Literal["lustre"] = "lustre"
    size: Size | None = Field(None, description="1200Gi, or a multiple of 2400Gi. Needed unless there is an `id`.")
    zone: Annotated[str | None, AnyCase] = Field(None, description="Best the zone of the pools that read it.")
    throughput: int = Field(250, description="MB/s for each TiB: 125, 250, 500 or 1000.")
    s3: Annotated[str, StringConstraints(pattern=r"^s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/.*)?$")] | None = Field(
        None, description="`s3://BUCKET/PREFIX`, whose objects appear as files."
    )
    export: bool = Field(False, description="Writes new and changed files back to `s3`. Deletions are not passed on.")


class S3Spec(AwsStoreSpec):
    kind: Literal["s3"] = "s3"
    bucket: (
        Annotated[str, shaped("store-id", "a bucket's name", r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]", "corp-models")] | None
    ) = Field(None, description="A bucket that exists, in the cluster's region. gpuyard never deletes it.")
    lifecycle: bool = Field(
        True,
        description="Aborts unfinished uploads, and expires old versions with `backup`. "
        "`false` leaves the bucket's lifecycle configuration to you.",
    )

    @property
    def existing_id(self) -> str | None:
        return self.bucket


class NfsSpec(SharedSpec):
    kind: Literal["nfs"] = "nfs"
    server: str = Field(min_length=1, description="The server's name or address.")
    path: AbsolutePath = Field(description="The exported folder.")
    size: Size = Field(description="What the claims show. NFS does not enforce it.")


class EbsSpec(Model):
    kind: Literal["ebs"] = "ebs"
    type: Annotated[Literal["gp3", "io2"], AnyCase] = Field("gp3", description="The volume type.")
    iops: int | None = Field(None, description="For each volume. By default 3000 on gp3, and 50 for each GiB on io2.")
    throughput: int | None = Field(None, description="MiB/s for each gp3 volume. By default 125.")
    kms_key: KeyArn | None = Field(None, description="The ARN of a KMS key, in place of the account's key for EBS.")


class LocalSpec(Model):
    kind: Literal["local"] = "local"
    path: AbsolutePath | None = Field(None, description="On an existing cluster, a folder that each node already has.")
    size: Size | None = Field(None, description="On an existing cluster, the size of each node's volume.")
    pools: Annotated[tuple[str, ...], OneOrMore] = Field(min_length=1, description="The pools whose disks it offers.")


def _kind_in_any_case(value: Any) -> Any:
    if isinstance(value, dict) and isinstance(value.get("kind"), str):
        return {**value, "kind": value["kind"].strip().lower()}
    return value


StorageSpec = Annotated[
    EfsSpec | LustreSpec | S3Spec | NfsSpec | EbsSpec | LocalSpec,
    Field(discriminator="kind"),
    BeforeValidator(_kind_in_any_case),
]
