"""Argo Workflows. A step is a pod of its team, so one that wants a GPU names a queue, like any other."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import pulumi
import yaml

from gpuyard.components.aws import iam
from gpuyard.components.kubernetes import manifest
from gpuyard.components.pull_secrets import pulls
from gpuyard.components.services.cloud import CloudService
from gpuyard.components.services.service import RBAC, role_binding, rule, service_account, tcp
from gpuyard.spec.addons.data_stores import ObjectStoreSpec
from gpuyard.spec.addons.services.argo_workflows import ArgoWorkflowsSpec
from gpuyard.spec.resolved import Team
from gpuyard.spec.sites.eks.network import partition_of

CHART = "argo-workflows"
ACCOUNT = "workflow"
_ROLE = "gpuyard-workflow"
_KEYS = "workflow-artifacts"
_KEY_FORMAT = "{{workflow.name}}/{{pod.name}}"
_STEPS = {"matchExpressions": [{"key": "workflows.argoproj.io/workflow", "operator": "Exists"}]}


class ArgoWorkflows(CloudService[ArgoWorkflowsSpec]):
    def build(self) -> None:
        self.install(CHART, self._values())
        results = [rule("argoproj.io", "workflowtaskresults", "create patch")]
        role = self.add(manifest(f"{RBAC}/v1", "ClusterRole", _ROLE, rules=results))
        bucket = self.bucket(self.spec) if self.platform.eks else None
        for team in self.teams():
            self.add(manifest("v1", "ServiceAccount", ACCOUNT, team.name, **pulls(self.cluster.spec)))
            self.add(
                role_binding(_ROLE, team.name, ("ClusterRole", _ROLE), [service_account(ACCOUNT, team.name)]), role
            )
            if own := self.spec.object_stores.get(team.name):
                self._repository(team, own.bucket, self._own_store(team, own))
            elif bucket:
                self.identity(ACCOUNT, _prefix_rights(bucket.arn, team.name), team.name)
                domain = "amazonaws.com.cn" if partition_of(self.region) == "aws-cn" else "amazonaws.com"
                store = {"endpoint": f"s3.{self.region}.{domain}", "region": self.region, "useSDKCreds": True}
                self._repository(team, bucket.bucket, store)
            if self.platform.eks:
                self._open_api_and_s3(team)
        if bucket:
            self.outputs["bucket"] = bucket.bucket

    def _values(self) -> dict[str, Any]:
        restricted = {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        }
        defaults = {"serviceAccountName": ACCOUNT, "ttlStrategy": {"secondsAfterCompletion": 7 * 86400}}
        return {
            # The full CRDs come from a Job that downloads them from GitHub.
            "crds": {"full": False, "keep": True},
            "workflow": {"rbac": {"create": False}},
            "controller": {**self.placed, "workflowDefaults": {"spec": defaults}, "metricsConfig": {"enabled": True}},
            # It acts with each caller's own Kubernetes token.
            "server": {**self.placed, "authModes": ["client"]},
            "executor": {"securityContext": restricted},
        }

    def _own_store(self, team: Team, store: ObjectStoreSpec) -> dict[str, Any]:
        self.secret(_KEYS, team.name, {"accessKey": store.access_key, "secretKey": store.secret_key.get_secret_value()})
        address = urlsplit(store.endpoint)
        keys = {f"{key}Secret": {"name": _KEYS, "key": key} for key in ("accessKey", "secretKey")}
        return {"endpoint": address.netloc, "region": store.region, "insecure": address.scheme == "http", **keys}

    def _repository(self, team: Team, bucket: pulumi.Input[str], store: dict[str, Any]) -> None:
        s3 = store | {"keyFormat": f"{team.name}/{_KEY_FORMAT}"}
        text = pulumi.Output.from_input(bucket).apply(lambda name: yaml.safe_dump({"s3": s3 | {"bucket": name}}))
        default = {"workflows.argoproj.io/default-artifact-repository": "team"}
        self.add(
            manifest("v1", "ConfigMap", "artifact-repositories", team.name, annotations=default, data={"team": text})
        )

    def _open_api_and_s3(self, team: Team) -> None:
        """A step reports its result to the API server. The VPC CNI judges that by the Service's address, the first."""
        if not (connection := self.eks.connection):
            return

        def peers(known: Sequence[Any]) -> list[dict[str, Any]]:
            api = f"{known[0].partition('/')[0].removesuffix('.0')}.1/32"
            return [{"ipBlock": {"cidr": cidr}} for cidr in (api, *sorted(known[1] or ()))]

        egress = [
            {
                "to": pulumi.Output.all(connection.service_cidr, self.platform.s3_ranges).apply(peers),
                "ports": [tcp(443)],
            }
        ]
        spec = {"podSelector": _STEPS, "policyTypes": ["Egress"], "egress": egress}
        self.add(manifest("networking.k8s.io/v1", "NetworkPolicy", _ROLE, team.name, spec=spec))


def _prefix_rights(bucket: pulumi.Input[str], team: str) -> list[iam.Statement]:
    on_objects = ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload", "s3:DeleteObject"]
    return [
        iam.allow(["s3:ListBucket"], bucket, {"StringLike": {"s3:prefix": f"{team}/*"}}),
        iam.allow(on_objects, pulumi.Output.concat(bucket, f"/{team}/*")),
    ]
