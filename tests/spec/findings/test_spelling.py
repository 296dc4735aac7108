import pytest

from gpuyard.spec.catalog import GPUS, instance_type_names
from gpuyard.spec.findings import suggest
from gpuyard.spec.findings.spelling import nearest
from gpuyard.spec.loading.layout import fields_at

TYPES, POOL = instance_type_names(), fields_at(("pools", "a"))


@pytest.mark.parametrize(
    ("typed", "valid", "meant"),
    [
        ("p5.48xlarg", TYPES, "p5.48xlarge"),
        ("p5-48xlarge", TYPES, "p5.48xlarge"),
        ("g6.xlrage", TYPES, "g6.xlarge"),
        ("h100 sxm 80gb", GPUS, "H100-SXM-80GB"),
        ("instance-type", POOL, "instanceType"),
        ("instance", POOL, "instanceType"),
        ("tiants", POOL, "taints"),
        ("zones", POOL, "zone"),
        ("dgx-3", ["dgx-01", "dgx-02", "dgx-03", "dgx-04"], "dgx-03"),
        ("p2.xlarge", TYPES, None),
        ("p2.xlarge", TYPES, None),
        ("p5.24xlarge", TYPES, None),
        ("GH200", ["B200", "H200", "L4", "T4"], None),
        ("A40", ["A10", "A30", "L40", "L40S"], None),
        ("1g.5gb", ["1g.10gb", "1g.20gb", "2g.20gb", "3g.40gb"], None),
        ("owner", POOL, None),
        ("name", POOL, None),
        ("cpu", ["gpu", "serve"], None),
        ("dgx-05", ["dgx-01", "dgx-02"], None),
        ("", POOL, None),
    ],
)
def test_only_a_likely_name_is_offered(typed, valid, meant):
    assert nearest(typed, valid) == meant


def test_among_many_names_the_fix_lists_the_family_or_says_that_none_is_close():
    assert suggest("p5.24xlarge", TYPES) == "The names that start alike are: p5.48xlarge, p5.4xlarge."
    assert suggest("p2.xlarge", TYPES).startswith("Check the name: none of the")
