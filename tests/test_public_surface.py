"""What users import. A name that goes from here breaks their programs."""

import importlib
import inspect

import pulumi
import pytest

from support.stacks import ROOT

MANUAL = ROOT / "docs/library.md"

PUBLIC = {
    "stacks": "AiCluster",
    "policies": "Refused pack_folder preflight",
    "spec": """Addon Chart Image JobKind KeepsData Monitor Pods always
        ChartSettings Cluster ClusterSpec EbsSpec EfsSpec LustreSpec NfsSpec PeerSpec Pool PoolSpec S3Spec Team
        TeamSpec VolumeSpec resolve resolve_pool resolve_team""",
    "components": "KubeAccess cluster_from_config",
    "components.addons": "Installed Operator Platform",
    "components.services": "CloudService Platform Service",
    "components.aws": """AwsCloud ClusterAutoscaler Connection EbsStorage EfaPlugin EfsDriver EfsStore EksTarget
        Karpenter KarpenterPool LustreDriver LustreStore ManagedPool S3Driver S3Store TeamIdentity""",
    "components.cluster": """DraDriver ExistingNodes GpuOperator Kinds Kueue Monitoring NetworkOperator NfsStore Opening
        PoolQueue Tenancy Tenant Validation""",
    "components.workloads": "ModelServer Notebook TrainingJob Workload team_of_stack",
}


@pytest.mark.parametrize("package", PUBLIC)
def test_the_public_names_are_there_and_the_manual_lists_them(package):
    module = importlib.import_module(f"gpuyard.{package}")
    assert sorted(module.__all__) == sorted(PUBLIC[package].split())
    (row,) = (line for line in MANUAL.read_text().splitlines() if line.startswith(f"| `gpuyard.{package}` "))
    assert [name for name in module.__all__ if f"`{name}`" not in row] == []
    for value in (getattr(module, name) for name in module.__all__):
        if inspect.isclass(value) and issubclass(value, pulumi.ComponentResource):
            assert "opts" in inspect.signature(value).parameters, value
