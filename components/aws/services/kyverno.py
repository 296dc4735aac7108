"""Kyverno on EKS, where it may read the signers' repositories in ECR."""

import re
from collections.abc import Sequence

import pulumi

from gpuyard.components.addons import kyverno
from gpuyard.components.aws import iam
from gpuyard.components.aws.cloud import aws_of


class Kyverno(kyverno.Kyverno):
    """Kyverno with an IAM role if any signer's registry is in ECR, since signatures are stored beside their images."""

    def registry_access(self) -> Sequence[pulumi.Resource]:
        matches = (re.fullmatch(kyverno.ECR, signer.registry) for _, signer in sorted(self.spec.signers.items()))
        repositories = [
            aws_of(self.platform).arn("ecr", match[1], f"repository/{path}", match[2])
            for match in filter(None, matches)
            for path in ([match[3], f"{match[3]}/*"] if match[3] else ["*"])
        ]
        if not repositories:
            return ()
        reading = iam.allow(["ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"], repositories)
        _, association = self.identity(kyverno.ACCOUNT, [iam.allow(["ecr:GetAuthorizationToken"]), reading])
        return [association]
