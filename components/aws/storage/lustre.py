"""A shared file system on FSx for Lustre."""

from collections.abc import Sequence
from typing import Any

import pulumi
import pulumi_aws as aws

from gpuyard.components.addons.platform import Installed, Platform
from gpuyard.components.aws.protection import guarded
from gpuyard.components.aws.security_groups import admit, security_group
from gpuyard.components.aws.storage.base import store_tags
from gpuyard.components.aws.target import EksTarget
from gpuyard.components.base import Component
from gpuyard.components.cluster.volumes import TOKEN_CAPACITY
from gpuyard.components.kubernetes import Manifest, release
from gpuyard.policies.rules.eks.storage import backup_problems, lustre_problems
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.charts import ChartSettings
from gpuyard.spec.quantity import GIB
from gpuyard.spec.sites.eks.addons.aws_fsx_csi_driver import ADDON
from gpuyard.spec.storage import BACKUP_DAYS, LustreSpec

(_CHART,) = ADDON.charts
_PORTS = ((988, 988), (1018, 1023))
# A link to S3 often takes longer than the provider's ten minutes.
_SLOW = pulumi.CustomTimeouts(create="60m", update="60m", delete="60m")


class LustreDriver(Component):
    """The FSx CSI driver's node pods, which need no IAM role.

    Its controller is left out, since all it does is make file systems for PersistentVolumeClaims. With `installed`,
    the cluster has the driver already, and nothing is declared.
    """

    def __init__(
        self,
        name: str,
        settings: ChartSettings | None = None,
        opts: pulumi.ResourceOptions | None = None,
        *,
        installed: bool = False,
    ) -> None:
        super().__init__("aws:LustreDriver", name, opts)
        settings = settings or ChartSettings()
        values = {
            "controller": {"replicaCount": 0, "podDisruptionBudget": {"enabled": False}},
            "node": {"tolerateAllTaints": True},
        }
        if not installed:
            release(name, _CHART, values, settings, self.child())
        self.register_outputs({})

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        installed = addon.key not in platform.cluster.addons
        return Installed.whole(cls(f"{platform.name}-lustre", platform.cluster.spec, opts, installed=installed))


class LustreStore(Component):
    """An FSx for Lustre file system, new or existing, with its security group rules and any link to S3."""

    def __init__(
        self,
        name: str,
        store: str,
        spec: LustreSpec,
        target: EksTarget,
        driver: LustreDriver,
        *,
        protect: bool = True,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        if problems := [f"{message} {fix}" for _, message, fix in (*lustre_problems(spec), *backup_problems(spec))]:
            raise pulumi.RunError(f"The store {store} is not valid. {' '.join(problems)}")
        super().__init__("aws:LustreStore", name, opts)
        self.reuse_keys: dict[str, pulumi.Input[str]] = {}
        """The stack-file keys with which another cluster can use this store."""
        if spec.id:
            # Read under the same name, so that Pulumi gives up one that this stack made, and does not delete it.
            self._files = aws.fsx.LustreFileSystem.get(name, spec.id, guarded(self.child()))
            if spec.security_group:
                self._admit_nodes(spec.security_group, target)
        else:
            self._files = self._create(spec, target, store_tags(name, store, target), protect)
        self.reuse_keys["id"] = self._files.id
        self.ready: Sequence[pulumi.Resource] = [driver, self]
        self.register_outputs({"fileSystemId": self._files.id})

    def _admit_nodes(self, group: pulumi.Input[str], target: EksTarget) -> list[pulumi.Resource]:
        """Opens Lustre's ports between the nodes and `group` both ways, since file servers also call their clients."""
        self.reuse_keys["securityGroup"] = group
        nodes, rules = target.security_group_id, list[pulumi.Resource]()
        for ports in _PORTS:
            name = f"{self.component_name}.{ports[0]}"
            rules += admit(name, group, {"nodes": nodes}, ports, target, self.child(), both_ways=True)
            rules += admit(name, nodes, {"servers": group}, ports, target, self.child())
        return rules

    def _create(
        self, spec: LustreSpec, target: EksTarget, tags: dict[str, Any], protect: bool
    ) -> aws.fsx.LustreFileSystem:
        name, retained = self.component_name, self.child(retain_on_delete=spec.retain)
        group = security_group(name, "Lustre between the nodes and the file servers", target, retained)
        # FSx tests the rules while it creates the file system.
        rules = self._admit_nodes(group.id, target)
        for ports in _PORTS:
            rules += admit(f"{name}.{ports[0]}", group, {"self": group.id}, ports, target, retained, both_ways=True)
        scratch = spec.deployment == "scratch"
        files = aws.fsx.LustreFileSystem(
            name,
            deployment_type="SCRATCH_2" if scratch else "PERSISTENT_2",
            file_system_type_version="2.15",
            storage_capacity=(spec.size or 0) // GIB,
            per_unit_storage_throughput=None if scratch else spec.throughput,
            data_compression_type="LZ4",
            kms_key_id=spec.kms_key,
            subnet_ids=target.subnets_in(spec.zone)[0],
            security_group_ids=[group.id],
            # Without `backup` this is left unset, since 0 would end any backups that were turned on by hand.
            automatic_backup_retention_days=None if spec.backup is None or scratch else BACKUP_DAYS * spec.backup,
            # FSx deletes the daily backups with their file system.
            skip_final_backup=False if spec.backup else None,
            final_backup_tags=tags if spec.backup else None,
            tags=tags,
            opts=guarded(self.child(*rules, protect=protect, retain_on_delete=spec.retain)),
        )
        if spec.s3:
            changes: aws.fsx.DataRepositoryAssociationS3ArgsDict = {
                "auto_import_policy": {"events": ["NEW", "CHANGED", "DELETED"]}
            }
            if spec.export:
                changes["auto_export_policy"] = {"events": ["NEW", "CHANGED"]}
            aws.fsx.DataRepositoryAssociation(
                name,
                file_system_id=files.id,
                file_system_path="/",
                data_repository_path=spec.s3,
                batch_import_meta_data_on_create=True,
                s3=changes,
                tags=tags,
                opts=self.child(delete_before_replace=True, custom_timeouts=_SLOW),  # a folder has only one link to S3
            )
        return files

    def volume(self, volume_name: str, read_only: bool) -> Manifest:
        """The part of a PersistentVolume's spec that mounts this store."""
        return {
            # This is not the real size, since a bound PersistentVolumeClaim could not grow with the file system.
            "capacity": TOKEN_CAPACITY,
            "csi": {
                "driver": "fsx.csi.aws.com",
                # The kubelet tells volumes apart by their handles, and the driver mounts by the attributes.
                "volumeHandle": volume_name,
                "volumeAttributes": {"dnsname": self._files.dns_name, "mountname": self._files.mount_name},
                **({"readOnly": True} if read_only else {}),
            },
            "mountOptions": ["flock", *(["ro"] if read_only else [])],
        }
