"""Block volumes on EBS, each of which belongs to one PersistentVolumeClaim."""

from collections.abc import Mapping

import pulumi

from gpuyard.components.addons.platform import Installed, Platform
from gpuyard.components.aws import iam
from gpuyard.components.aws.cloud import target_of
from gpuyard.components.aws.eks_addons import eks_addon
from gpuyard.components.aws.target import ADDED_BY_TAG, EksTarget
from gpuyard.components.base import Component
from gpuyard.components.kubernetes import Manifest, declare, manifest
from gpuyard.spec.addons.record import Addon
from gpuyard.spec.storage import DEFAULT_CLASS, EbsSpec


class EbsStorage(Component):
    """The EBS CSI driver, and a StorageClass for each of `classes`. `default` names the cluster's default class.

    With `installed`, the cluster has the driver already.
    """

    def __init__(
        self,
        name: str,
        classes: Mapping[str, EbsSpec],
        target: EksTarget,
        *,
        default: str | None = None,
        installed: bool = False,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        super().__init__("aws:EbsStorage", name, opts)
        driver = [] if installed else [self._driver(classes, target)]
        self.classes = {
            each: declare(
                f"{name}-{each}",
                storage_class(each, spec, each == default, target.added_by),
                # A StorageClass's parameters are immutable. Replacing the class does not affect existing volumes.
                self.child(*driver, replace_on_changes=["parameters"], delete_before_replace=True),
            )
            for each, spec in classes.items()
        }
        self.register_outputs({"storageClasses": sorted(classes)})

    def _driver(self, classes: Mapping[str, EbsSpec], target: EksTarget) -> pulumi.Resource:
        name = self.component_name
        keys = list(dict.fromkeys(spec.kms_key for _, spec in sorted(classes.items()) if spec.kms_key))
        # Without these rights to its KMS key, EC2 accepts a new volume and then deletes it.
        use_keys = [
            iam.allow(
                ["kms:Decrypt", "kms:DescribeKey", "kms:GenerateDataKeyWithoutPlaintext", "kms:ReEncrypt*"], keys
            ),
            iam.allow(["kms:CreateGrant"], keys, {"Bool": {"kms:GrantIsForAWSResource": "true"}}),
        ]
        role = iam.role(
            name,
            iam.PODS,
            target.account,
            self.child(),
            managed=["service-role/AmazonEBSCSIDriverPolicy"],
            statements=use_keys if keys else None,
            purpose="ebs",
        )
        # In somebody else's cluster, the driver also makes the owner's volumes, which must not get this stack's tags.
        tags = {} if target.added_by else target.account.tagged()
        controller = {"extraVolumeTags": tags, "nodeSelector": dict(target.system_selector)}
        configuration = {"controller": controller, "node": {"tolerateAllTaints": True}}
        return eks_addon(
            name, "aws-ebs-csi-driver", target, self.child(), configuration, ("ebs-csi-controller-sa", role)
        )

    @classmethod
    def for_addon(cls, addon: Addon, platform: Platform, opts: pulumi.ResourceOptions) -> Installed:
        cluster, target = platform.cluster, target_of(platform)
        classes = {name: spec for name, spec in cluster.storage.items() if isinstance(spec, EbsSpec)}
        existing, platforms = cluster.spec.existing, cluster.site.storage_class
        if platforms and not (existing and existing.storage_class):
            classes = {platforms: EbsSpec()} | classes
        # A new default would change where the owner's claims go.
        default, installed = None if existing else DEFAULT_CLASS, addon.key not in cluster.addons
        return Installed.whole(
            cls(f"{platform.name}-ebs", classes, target, default=default, installed=installed, opts=opts)
        )


def storage_class(name: str, spec: EbsSpec, default: bool, added_by: str | None = None) -> Manifest:
    """A StorageClass of encrypted volumes, each of which is made in the zone of its first pod."""
    given = {"iops": spec.iops, "throughput": spec.throughput}
    parameters = {"type": spec.type, "encrypted": "true"} | {key: str(value) for key, value in given.items() if value}
    if spec.kms_key:
        parameters["kmsKeyId"] = spec.kms_key
    if added_by:
        parameters["tagSpecification_1"] = f"{ADDED_BY_TAG}={added_by}"
    if spec.type == "io2" and not spec.iops:
        # io2 has no default IOPS, and no volume may have fewer than 100.
        parameters |= {"iopsPerGB": "50", "allowAutoIOPSPerGBIncrease": "true"}
    return manifest(
        "storage.k8s.io/v1",
        "StorageClass",
        name,
        annotations={"storageclass.kubernetes.io/is-default-class": "true"} if default else None,
        provisioner="ebs.csi.aws.com",
        parameters=parameters,
        reclaimPolicy="Delete",
        allowVolumeExpansion=True,
        volumeBindingMode="WaitForFirstConsumer",
    )
