"""A shared file system on EFS."""

from collections.abc import Sequence

import pulumi
import pulumi_aws as aws

from gpuyard.components.addons.platform import Installed, Platform
from gpuyard.components.aws import iam
from gpuyard.components.aws.cloud import target_of
from gpuyard.components.aws.eks_addons import eks_addon
from gpuyard.components.aws.protection import guarded
from gpuyard.components.aws.security_groups import admit, security_group
from gpuyard.components.aws.storage.base import store_tags
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import Component, digest
from gpuyard.components.cluster.volumes import TOKEN_CAPACITY
from gpuyard.components.kubernetes import Manifest
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.storage import EfsSpec

_NFS = (2049, 2049)
# A file system's creation token has at most 64 characters. Pulumi makes it of the resource's name and 8 more.
_LONGEST_NAME = 56
_RIGHTS = {"read": ["ClientMount"], "write": ["ClientMount", "ClientWrite"]}


class EfsDriver(Component):
    """The EFS CSI driver. Its node pods mount with a role that each store's policy admits. It may create nothing."""

    def __init__(
        self, name: str, target: EksTarget, opts: pulumi.ResourceOptions | None = None, *, installed: bool = False
    ) -> None:
        super().__init__("aws:EfsDriver", name, opts)
        self.installed = installed
        """Whether the cluster has the driver already. Its role is then the one that `target.iam` names, if any."""
        self.role: iam.Role | None = None
        if not installed or "efs" in target.iam.roles:
            self.role = iam.role(name, iam.PODS, target.account, self.child(), purpose="efs")
        if self.role and not installed:
            identity = iam.pod_identity(name, self.role, target, "kube-system", "efs-csi-node-sa", self.child())
            configuration = {"controller": {"nodeSelector": dict(target.system_selector)}}
            eks_addon(name, "aws-efs-csi-driver", target, self.child(identity), configuration)
        self.register_outputs({"roleArn": self.role.arn if self.role else None})

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        installed = addon.key not in platform.cluster.addons
        return Installed.whole(cls(f"{platform.name}-efs", target_of(platform), opts, installed=installed))


class EfsStore(Component):
    """An EFS file system, new or existing, with one access point for readers and one for writers.

    With separate access points, EFS itself refuses a reader's writes.
    """

    def __init__(
        self,
        name: str,
        store: str,
        target: EksTarget,
        driver: EfsDriver,
        *,
        spec: EfsSpec | None = None,
        protect: bool = True,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("aws:EfsStore", name, opts)
        spec, tags = spec or EfsSpec(), store_tags(name, store, target)
        if spec.id:
            # Read under the same name, so that Pulumi gives up one that this stack made, and does not delete it.
            files = aws.efs.FileSystem.get(_short(name), spec.id, guarded(self.child()))
        else:
            files = aws.efs.FileSystem(
                _short(name),
                encrypted=True,
                kms_key_id=spec.kms_key,
                throughput_mode="elastic",
                tags=tags,
                opts=guarded(self.child(protect=protect, retain_on_delete=spec.retain)),
            )
            aws.efs.BackupPolicy(
                name,
                file_system_id=files.id,
                backup_policy={"status": "ENABLED" if spec.backed_up else "DISABLED"},
                # Deleting the policy would end the backups of a file system that is retained or handed over.
                opts=self.child(retain_on_delete=True),
            )
        # With an older Pulumi CLI, a read resource's ID is unknown in a preview, which then shows replacements.
        # Whatever uses this ID must still wait for `files`, which is refused if it would displace a protected one.
        self.file_system_id = pulumi.Output.from_input(spec.id) if spec.id else files.id
        self.reuse_keys: dict[str, pulumi.Input[str]] = {"id": self.file_system_id}
        """The stack-file keys with which another cluster can use this store."""
        if spec.security_group:
            admit(name, spec.security_group, {"nodes": target.security_group_id}, _NFS, target, self.child())
        elif spec.mount_targets or not spec.id:
            self._mount_targets(files, target)
        # Every pod acts as the same POSIX user, so that images with different users can share files.
        self._points = {
            access: aws.efs.AccessPoint(
                f"{name}.{access}",
                file_system_id=self.file_system_id,
                posix_user={"uid": spec.owner, "gid": spec.owner},
                root_directory={
                    "path": spec.path,
                    "creation_info": {"owner_uid": spec.owner, "owner_gid": spec.owner, "permissions": "0777"},
                },
                tags=tags,
                opts=self.child(files),
            )
            for access in _RIGHTS
        }
        root = [] if spec.owner else ["ClientRootAccess"]
        grants = [
            iam.allow(
                [f"elasticfilesystem:{action}" for action in (*actions, *root)],
                files.arn,
                {"StringEquals": {"elasticfilesystem:AccessPointArn": self._points[access].arn}},
            )
            for access, actions in _RIGHTS.items()
        ]
        if spec.id:  # an existing file system's policy is not this stack's to change
            if driver.role:
                iam.grant(name, f"store-{store}", driver.role, grants, self.child())
        elif not driver.role:
            raise pulumi.RunError(
                f"The store {store} must admit the EFS driver's role. Name it as `efs` in `iam.roles`."
            )
        else:
            # Without a file system policy, EFS admits anybody who can reach its port.
            grants = [grant | {"Principal": {"AWS": driver.role.arn}} for grant in grants]
            policy = iam.document([*grants, _require_tls(files.arn)])
            aws.efs.FileSystemPolicy(name, file_system_id=files.id, policy=policy, opts=self.child())
        self.ready: Sequence[pulumi.Resource] = [driver, self]
        self.register_outputs({"fileSystemId": self.file_system_id})

    def _mount_targets(self, files: pulumi.Resource, target: EksTarget) -> None:
        name = self.component_name
        group = security_group(name, "NFS from the nodes", target, self.child())
        rules = admit(name, group, {"nodes": target.security_group_id}, _NFS, target, self.child())
        for zone, subnet in sorted(target.subnets.items()):
            aws.efs.MountTarget(
                f"{name}.{zone}",
                file_system_id=self.file_system_id,
                subnet_id=subnet,
                security_groups=[group.id],
                opts=self.child(files, *rules, delete_before_replace=True),  # a zone holds only one mount target
            )

    def volume(self, volume_name: str, read_only: bool) -> Manifest:
        """The part of a PersistentVolume's spec that mounts this store."""
        point = self._points["read" if read_only else "write"]
        return {
            "capacity": TOKEN_CAPACITY,
            "csi": {
                "driver": "efs.csi.aws.com",
                "volumeHandle": pulumi.Output.concat(self.file_system_id, "::", point.id),
                **({"readOnly": True} if read_only else {}),
            },
            "mountOptions": ["iam", *(["ro"] if read_only else [])],
        }


def _short(name: str) -> str:
    """`name`, shortened with a digest if it is too long for a creation token."""
    suffix = f"-{digest([name])}"
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - len(suffix)] + suffix


def _require_tls(arn: pulumi.Input[str]) -> iam.Statement:
    return iam.deny_plain_text("elasticfilesystem", arn) | {"Principal": {"AWS": "*"}}
