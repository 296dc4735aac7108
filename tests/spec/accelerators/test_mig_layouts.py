"""MIG layouts for each GPU model, from the GPU Operator's defaults (v26.7.0) and NVIDIA's MIG user guide."""

import pytest

from gpuyard.spec import PoolSpec, resolve_pool
from gpuyard.spec.accelerators.nvidia.mig import layout_fits
from gpuyard.spec.catalog import GPUS
from gpuyard.spec.sharing import SharingSpec

A100_40 = "1g.5gb=7 1g.5gb+me=1 1g.10gb=4 2g.10gb=3 3g.20gb=2 4g.20gb=1 7g.40gb=1"
A100_80 = "1g.10gb=7 1g.10gb+me=1 1g.20gb=4 2g.20gb=3 3g.40gb=2 4g.40gb=1 7g.80gb=1"
MOST = {
    "A30": "1g.6gb=4 1g.6gb+me=1 2g.12gb=2 2g.12gb+me=1 4g.24gb=1",
    **dict.fromkeys(["A100-PCIe-40GB", "A100-SXM-40GB"], A100_40),
    **dict.fromkeys(["A100-PCIe-80GB", "A100-SXM-80GB", "H100-PCIe-80GB", "H100-SXM-80GB"], A100_80),
    "H200-SXM-141GB": "1g.18gb=7 1g.18gb+me=1 1g.35gb=4 2g.35gb=3 3g.71gb=2 4g.71gb=1 7g.141gb=1",
    "B200": "1g.23gb=7 1g.23gb+me=1 1g.45gb=4 2g.45gb=3 3g.90gb=2 4g.90gb=1 7g.180gb=1",
    "B300": "1g.34gb=7 1g.34gb+me=1 1g.67gb=4 2g.67gb=3 3g.135gb=2 4g.135gb=1 7g.269gb=1",
    "RTX-PRO-4500": "1g.16gb=2 1g.16gb+gfx=2 1g.16gb+me.all=1 1g.16gb-me=2 2g.32gb=1 2g.32gb+gfx=1",
    "RTX-PRO-6000": "1g.24gb=4 1g.24gb+me=1 1g.24gb+gfx=4 1g.24gb+me.all=1 1g.24gb-me=4 "
    "2g.48gb=2 2g.48gb+gfx=2 2g.48gb+me.all=1 2g.48gb-me=2 4g.96gb=1 4g.96gb+gfx=1",
}
BALANCED = {
    "A30": "1g.6gb=2 2g.12gb=1",
    "A100-SXM-40GB": "1g.5gb=2 2g.10gb=1 3g.20gb=1",
    "H100-SXM-80GB": "1g.10gb=2 2g.20gb=1 3g.40gb=1",
    "H200-SXM-141GB": "1g.18gb=2 2g.35gb=1 3g.71gb=1",
    "B200": "1g.23gb=2 2g.45gb=1 3g.90gb=1",
    "B300": "1g.34gb=2 2g.67gb=1 3g.135gb=1",
    "RTX-PRO-6000": "1g.24gb=2 2g.48gb=1",
}


def layout(text):
    return {profile: int(count) for profile, count in (each.split("=") for each in text.split())}


@pytest.mark.parametrize("gpu", MOST)
def test_a_gpu_has_just_nvidias_profiles_and_each_as_often(gpu):
    profiles = GPUS[gpu].mig
    assert profiles.keys() == layout(MOST[gpu]).keys()
    for profile, count in layout(MOST[gpu]).items():
        assert layout_fits(profiles, {profile: count})
        assert not layout_fits(profiles, {profile: count + 1})


@pytest.mark.parametrize("gpu", BALANCED)
def test_the_operators_balanced_layout_fits(gpu):
    assert layout_fits(GPUS[gpu].mig, layout(BALANCED[gpu]))


@pytest.mark.parametrize(
    ("gpu", "slices", "fits"),
    [
        ("RTX-PRO-6000", "1g.24gb+me.all=1 1g.24gb-me=3", True),
        ("RTX-PRO-6000", "1g.24gb+me=1 1g.24gb+gfx=3", True),
        ("RTX-PRO-6000", "1g.24gb+me.all=1 1g.24gb=1", False),
        ("RTX-PRO-6000", "2g.48gb+me.all=1 1g.24gb+me.all=1", False),
        ("A30", "2g.12gb+me=1 1g.6gb+me=1", False),
    ],
)
def test_slices_cannot_take_more_media_engines_than_the_gpu_has(gpu, slices, fits):
    assert layout_fits(GPUS[gpu].mig, layout(slices)) is fits


def test_a_suffix_stays_in_the_resources_name_as_the_device_plugin_writes_it():
    sharing = SharingSpec(mig=layout("1g.24gb+me.all=1 1g.24gb-me=3"))
    pool = resolve_pool("p", PoolSpec(instance_type="g7e.2xlarge", nodes=1, sharing=sharing))
    assert pool.devices == {"nvidia.com/mig-1g.24gb.me.all": 1, "nvidia.com/mig-1g.24gb-me": 3}
