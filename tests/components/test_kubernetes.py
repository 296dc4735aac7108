import pulumi
import pytest

from gpuyard.components.kubernetes import release
from gpuyard.spec.addons.catalog import CHARTS
from gpuyard.spec.charts import ChartSettings
from support.rendering import rendered_program


@pytest.mark.parametrize(
    ("key", "mirror", "chart", "repository"),
    [
        ("gpu-operator", None, "gpu-operator", "https://helm.ngc.nvidia.com/nvidia"),
        ("kueue", None, "oci://registry.k8s.io/kueue/charts/kueue", None),
        ("kueue", "https://charts.example", "kueue", "https://charts.example"),
        ("gpu-operator", "oci://mirror.example/charts/", "oci://mirror.example/charts/gpu-operator", None),
        ("nvidia-dra-driver", "charts", "./charts/dra-driver-nvidia-gpu", None),
        ("kueue", "/srv/charts", "/srv/charts/kueue", None),
    ],
)
def test_a_chart_comes_from_the_mirror_if_there_is_one(key, mirror, chart, repository):
    settings = ChartSettings(mirror={"charts": mirror})
    (made,) = rendered_program(lambda: release("it", CHARTS[key], {}, settings, pulumi.ResourceOptions()))
    assert (made["inputs"]["chart"], made["inputs"].get("repositoryOpts", {}).get("repo")) == (chart, repository)
