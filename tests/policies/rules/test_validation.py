import pytest

from support.reviewing import found

UNTRUSTED = ("validation-registry", "security.registries")


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({}, [UNTRUSTED]),
        ({"validation.skip": "queue"}, [UNTRUSTED]),
        ({"validation.platformImage": "ghcr.io/a/python:3"}, [("validation-registry", "validation.platformImage")]),
        ({"validation.platformImage": "nvcr.io/nvidia/pytorch:25.12-py3"}, []),
        ({"validation.skip": ["queue", "network"]}, []),
        ({"mirror.images": "mirror.example/ml"}, []),
    ],
)
def test_teams_must_trust_the_image_of_the_probes_that_run_among_them(edits, expected):
    warnings = found("onprem", {"security.registries": "nvcr.io"} | edits, "warning")
    assert [each for each in warnings if each[0] == "validation-registry"] == expected


@pytest.mark.parametrize(
    ("instance", "warned"), [("p3dn.24xlarge", True), ("g5g.xlarge", True), ("g4dn.xlarge", False)]
)
def test_a_gpu_that_the_stock_image_is_not_built_for_needs_another_image(instance, warned):
    edits, warning = {"pools.old": {"instanceType": instance, "nodes": 1}}, ("validation-image", "pools.old")
    assert (warning in found("dev", edits, "warning")) == warned
    assert warning not in found("dev", edits | {"validation.image": "example.com/torch:1"}, "warning")
