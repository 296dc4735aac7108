"""Kyverno, which gpuyard uses only to require signatures on teams' images from the declared registries."""

import re
from collections.abc import Sequence
from typing import Any

import pulumi

from gpuyard.components.admission import ENFORCING
from gpuyard.components.cluster.kueue import TEAM_NAMESPACES
from gpuyard.components.kubernetes import Manifest, chart_pull_secret, manifest
from gpuyard.components.services.cloud import CloudService
from gpuyard.spec.addons.services.kyverno import KyvernoSpec, SignerSpec

CHART = "kyverno"
ACCOUNT = "kyverno-admission-controller"
ECR = r"(\d{12})\.dkr\.ecr\.([a-z0-9-]+)\.amazonaws\.com(?:\.cn)?(?:/(.+))?"
"""Matches a registry in Amazon ECR, which any cluster may pull from. Its groups are the account, region and path."""
_SIGNED = """
    (images.containers + images.initContainers).all(image, verifyImageSignatures(image, [attestors.signer]) > 0)"""


class Kyverno(CloudService[KyvernoSpec]):
    """The chart, and an ImageValidatingPolicy for each signer."""

    def build(self) -> None:
        values: dict[str, Any] = {
            "global": self.placed,
            # The webhooks see only teams' namespaces, so no chart's install waits for Kyverno, whatever its policies.
            "config": {"webhooks": {"namespaceSelector": TEAM_NAMESPACES}},
            # While no replica answers, no team can create a pod.
            "admissionController": {
                "replicas": 2,
                "podDisruptionBudget": {"enabled": True},
                "rbac": {"serviceAccount": {"name": ACCOUNT}},
            },
        }
        if self.cluster.spec.pull_secrets:
            # Kyverno reads signatures with these Secrets. `global.imagePullSecrets` only pulls its own images.
            values["existingImagePullSecrets"] = [chart_pull_secret(CHART)]
        chart = self.install(CHART, values, *self.registry_access())
        for name, signer in sorted(self.spec.signers.items()):
            self.add(self._policy(name, signer), chart)

    def registry_access(self) -> Sequence[pulumi.Resource]:
        """Declares what Kyverno needs to read signatures in the cloud's registry. A cloud's subclass overrides this."""
        return ()

    def _policy(self, name: str, signer: SignerSpec) -> Manifest:
        pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
        message = f"Images from {signer.registry} must be signed by {name}."
        spared = [ENFORCING] if self.spec.enforce and self.cluster.spec.existing else []
        namespaces = [*TEAM_NAMESPACES["matchExpressions"], *spared]
        spec: dict[str, Any] = {
            "validationActions": ["Deny" if self.spec.enforce else "Warn"],
            "failurePolicy": "Fail" if self.spec.enforce else "Ignore",
            "webhookConfiguration": {"timeoutSeconds": 30},
            "evaluation": {"background": {"enabled": False}},
            # Only pods are checked: Pulumi, Argo CD or an operator would undo a digest written into a template.
            "autogen": {"podControllers": {"controllers": []}},
            "matchConstraints": {"namespaceSelector": {"matchExpressions": namespaces}, "resourceRules": [pods]},
            "matchImageReferences": [{"glob": glob} for glob in globs(signer.registry)],
            "attestors": [{"name": "signer", "cosign": _cosign(signer)}],
            "validations": [{"expression": _SIGNED.strip(), "message": message}],
        }
        if re.fullmatch(ECR, signer.registry):
            spec["credentials"] = {"providers": ["amazon"]}
        return manifest("policies.kyverno.io/v1", "ImageValidatingPolicy", f"gpuyard-{name}", spec=spec)


def globs(registry: str) -> list[str]:
    """The patterns that match a registry's images as pods write them. Docker Hub's may be written without a host."""
    ends = ("/*", ":*", "@*") if "/" in registry else ("/*",)
    return [start + end for start in dict.fromkeys((registry, registry.removeprefix("docker.io/"))) for end in ends]


def _cosign(signer: SignerSpec) -> dict[str, Any]:
    if not signer.key:
        return {"keyless": {"identities": [{"issuer": signer.issuer, "subject": signer.subject}]}}
    unlogged = {} if signer.transparency_log else {"ctlog": {"insecureIgnoreTlog": True, "insecureIgnoreSCT": True}}
    return {"key": {"data": signer.key.strip().replace("\r\n", "\n") + "\n"}, **unlogged}
