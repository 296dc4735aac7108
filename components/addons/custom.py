"""A chart of the user's own."""

from collections.abc import Mapping
from typing import Any

import pulumi

from gpuyard.components.aws.bucket import bucket_rights
from gpuyard.components.kubernetes import pinned_release
from gpuyard.components.services.cloud import CloudService
from gpuyard.components.services.service import Platform
from gpuyard.spec.services.operations import CustomSpec
from gpuyard.spec.versions import ChartPin


class Custom(CloudService[CustomSpec]):
    """`key` names its namespace and its release."""

    def __init__(
        self, name: str, key: str, spec: CustomSpec, platform: Platform, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        self.namespace, self.pod_security = key, spec.pod_security
        self.metrics_ports = [spec.metrics_port] if spec.metrics_port else []
        super().__init__(name, spec, platform, opts)

    def namespace_options(self) -> dict[str, Any]:
        """It may hold claims that outlive the release."""
        return {"protect": self.protects(self.spec), "retain_on_delete": not self.spec.delete_data}

    def build(self) -> None:
        spec, key = self.spec, self.namespace
        needed: list[pulumi.Resource] = [self.home]
        known: dict[str, pulumi.Input[str]] = {"region": self.region} if self.platform.eks else {}
        if spec.bucket:
            bucket = self.bucket(spec)
            self.outputs["bucket"] = known["bucket"] = bucket.bucket
            needed.append(self.identity(spec.service_account or key, bucket_rights(bucket.arn, write=True))[1])
        if spec.port:
            needed.append(self.admit(self.teams(spec.teams), spec.port))
        pin = ChartPin(spec.repository, spec.chart or key, spec.version, key)
        options = self.child(*needed, protect=self.protects(spec))
        pinned_release(self.component_name, key, pin, _filled(spec.values, known), self.cluster.spec, options)


def _filled(value: Any, known: Mapping[str, pulumi.Input[str]]) -> Any:
    if isinstance(value, Mapping):
        return {key: _filled(item, known) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, known) for item in value]
    for key, content in known.items():
        if isinstance(value, str) and (mark := f"${{{key}}}") in value:
            before, _, after = value.partition(mark)
            return pulumi.Output.concat(_filled(before, known), content, _filled(after, known))
    return value
