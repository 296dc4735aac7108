"""NVIDIA's data-centre GPUs. docs/hardware.md gives the sources; a figure that has none is left out.

Each row has the name, the driver's names, the compute capability, the memory in GB and its bandwidth in GB/s.
"""

from dataclasses import replace
from functools import partial

from gpuyard.spec.accelerators.nvidia.cuda_gpu import card
from gpuyard.spec.accelerators.nvidia.mig import RTX_PRO_4500, RTX_PRO_6000, four_slices, seven_slices

_MIG_40, _MIG_80 = seven_slices(5, 10, 20, 40), seven_slices(10, 20, 40, 80)
_MIG_94, _MIG_96 = seven_slices(12, 24, 47, 94), seven_slices(12, 24, 48, 96)
_MIG_141, _MIG_144 = seven_slices(18, 35, 71, 141), seven_slices(18, 36, 72, 144)
_MIG_180, _MIG_186 = seven_slices(23, 45, 90, 180), seven_slices(23, 47, 93, 186)
_MIG_269, _MIG_278 = seven_slices(34, 67, 135, 269), seven_slices(35, 70, 139, 278)

# PCIe cards are not `linked`, not even the NVL ones: their bridges are optional, and join only some of a node's cards.
_sxm = partial(card, linked=True)
_v100_sxm = partial(_sxm, tflops=125)
# The all-reduce floors lie under 80% of the figures published without NVLink SHARP. See docs/validation.md.
_a100_sxm = partial(_sxm, tflops=312, all_reduce=180.0)
_hopper_sxm = partial(_sxm, tflops=989, all_reduce=290.0)
_blackwell_sxm = partial(_sxm, tflops=2250, all_reduce=500.0)
_grace_hopper = partial(_sxm, tflops=989, arm=True)
_nvl72 = partial(_sxm, tflops=2500, all_reduce=500.0, arm=True, multi_node_nvlink=True)

_V100_32 = "|".join(
    f"Tesla V100-{form}" for form in ("SXM2-32GB", "SXM2-32GB-LS", "SXM3-32GB", "SXM3-32GB-H", "DGXS-32GB")
)
_PRO_4500 = "NVIDIA RTX PRO 4500 Blackwell Server Edition|NVIDIA RTX PRO 4500 Blackwell"
_PRO_6000 = "|".join(
    f"NVIDIA RTX PRO 6000 Blackwell {edition} Edition" for edition in ("Server", "Workstation", "Max-Q Workstation")
)

# The values of GKE's label `cloud.google.com/gke-accelerator` that are not just a model's name after NVIDIA's brands.
_GKE = {
    "P100-PCIe-16GB": ("nvidia-tesla-p100",),
    "V100-SXM-16GB": ("nvidia-tesla-v100",),
    "A100-SXM-40GB": ("nvidia-tesla-a100",),
    "A100-SXM-80GB": ("nvidia-a100-80gb",),
    "H100-SXM-80GB": ("nvidia-h100-80gb", "nvidia-h100-mega-80gb"),
    "H200-SXM-141GB": ("nvidia-h200-141gb",),
}

_ROWS = (
    card("M40", "Tesla M40", 5.2, 12, 288),
    card("M40-24GB", "Tesla M40 24GB", 5.2, 24, 288),
    card("P4", "Tesla P4", 6.1, 8, 192),
    card("P40", "Tesla P40", 6.1, 24, 347),
    card("P100-PCIe-12GB", "Tesla P100-PCIE-12GB", 6.0, 12, 549),
    card("P100-PCIe-16GB", "Tesla P100-PCIE-16GB", 6.0, 16, 732),
    _sxm("P100-SXM-16GB", "Tesla P100-SXM2-16GB", 6.0, 16, 732),
    card("V100-PCIe-16GB", "Tesla V100-PCIE-16GB|Tesla V100-PCIE-16GB-LS", 7.0, 16, 900, tflops=112),
    card("V100-PCIe-32GB", "Tesla V100-PCIE-32GB", 7.0, 32, 900, tflops=112),
    card("V100S-PCIe-32GB", "Tesla V100S-PCIE-32GB", 7.0, 32, 1134, tflops=130),
    card("V100-FHHL-16GB", "Tesla V100-FHHL-16GB", 7.0, 16, 827),
    _v100_sxm("V100-SXM-16GB", "Tesla V100-SXM2-16GB|Tesla V100-SXM2-16GB-LS", 7.0, 16, 900, title="V100 16GB"),
    _v100_sxm("V100-SXM-32GB", _V100_32, 7.0, 32, 900, title="V100 32GB"),
    card("T4", "Tesla T4", 7.5, 16, 300, tflops=65),
    card("T4G", "NVIDIA T4G", 7.5, 16, None, arm=True),
    card("A2", "NVIDIA A2", 8.6, 16, 200),
    card("A10", "NVIDIA A10", 8.6, 24, 600, tflops=125),
    card("A10G", "NVIDIA A10G", 8.6, 24, 600),
    card("A16", "NVIDIA A16", 8.6, 16, 200),
    card("A30", "NVIDIA A30", 8.0, 24, None, mig=four_slices(6)),
    card("A40", "NVIDIA A40", 8.6, 48, 696),
    card("A100-PCIe-40GB", "NVIDIA A100-PCIE-40GB", 8.0, 40, 1555, title="A100 40GB PCIe", tflops=312, mig=_MIG_40),
    card("A100-PCIe-80GB", "NVIDIA A100 80GB PCIe", 8.0, 80, 1940, title="A100 80GB PCIe", tflops=312, mig=_MIG_80),
    _a100_sxm("A100-SXM-40GB", "NVIDIA A100-SXM4-40GB", 8.0, 40, 1555, title="A100 40GB", mig=_MIG_40),
    _a100_sxm("A100-SXM-80GB", "NVIDIA A100-SXM4-80GB", 8.0, 80, 2000, title="A100 80GB", mig=_MIG_80),
    card("A800-PCIe-40GB", "NVIDIA A800 40GB Active", 8.0, 40, 1555, mig=_MIG_40),
    card("A800-PCIe-80GB", "NVIDIA A800 80GB PCIe|NVIDIA A800 80GB PCIe LC", 8.0, 80, 1940, mig=_MIG_80),
    _sxm("A800-SXM-40GB", "NVIDIA A800-SXM4-40GB", 8.0, 40, None, mig=_MIG_40),
    _sxm("A800-SXM-80GB", "NVIDIA A800-SXM4-80GB", 8.0, 80, 2040, mig=_MIG_80),
    card("L4", "NVIDIA L4", 8.9, 24, 300, tflops=121),
    # The virtual GPUs of EC2's fractional types: an eighth, a quarter and a half of an L4.
    card("L4-3Q", "NVIDIA L4-3Q", 8.9, 3, None, title="L4-3Q"),
    card("L4-6Q", "NVIDIA L4-6Q", 8.9, 6, None, title="L4-6Q"),
    card("L4-12Q", "NVIDIA L4-12Q", 8.9, 12, None, title="L4-12Q"),
    card("L20", "NVIDIA L20", 8.9, 48, 864),
    card("L40", "NVIDIA L40", 8.9, 48, 864, tflops=181),
    card("L40S", "NVIDIA L40S", 8.9, 48, 864, tflops=362),
    card("H100-PCIe-80GB", "NVIDIA H100 PCIe", 9.0, 80, 2000, title="H100 80GB PCIe", tflops=756, mig=_MIG_80),
    card("H100-NVL", "NVIDIA H100 NVL", 9.0, 94, 3940, mig=_MIG_94),
    _hopper_sxm("H100-SXM-80GB", "NVIDIA H100 80GB HBM3", 9.0, 80, 3350, title="H100 80GB", mig=_MIG_80),
    card("H800-PCIe-80GB", "NVIDIA H800 PCIe", 9.0, 80, 2040, mig=_MIG_80),
    card("H800-NVL", "NVIDIA H800 NVL", 9.0, 94, None, mig=_MIG_94),
    _sxm("H800-SXM-80GB", "NVIDIA H800", 9.0, 80, 3360, mig=_MIG_80),
    _sxm("H20", "NVIDIA H20", 9.0, 96, None, mig=_MIG_96),
    card("H200-NVL", "NVIDIA H200 NVL", 9.0, 141, 4800, mig=_MIG_141),
    _hopper_sxm("H200-SXM-141GB", "NVIDIA H200", 9.0, 141, 4800, title="H200", mig=_MIG_141),
    # The driver's names for the smaller GH200 give the memory of the CPU.
    _grace_hopper("GH200", "NVIDIA GH200 480GB|NVIDIA GH200 120GB|NVIDIA GH200 96GB HBM3", 9.0, 96, 4000, mig=_MIG_96),
    _grace_hopper("GH200-144GB", "NVIDIA GH200 144G HBM3e", 9.0, 144, 4800, mig=_MIG_144),
    _blackwell_sxm("B200", "NVIDIA B200", 10.0, 180, 8000, mig=_MIG_180),
    _blackwell_sxm("B300", "NVIDIA B300 SXM6 AC", 10.3, 288, 8000, mig=_MIG_269),
    _nvl72("GB200", "NVIDIA GB200|HGX GB200", 10.0, 186, 8000, mig=_MIG_186),
    _nvl72("GB300", "NVIDIA GB300", 10.3, 288, None, mig=_MIG_278),
    # No driver that gpuyard knows lists it, so its name in the driver is not known either.
    _sxm("Rubin", "", 10.7, 288, None, oldest_branch=596, named_by_driver=False),
    card("GB10", "NVIDIA GB10", 12.1, 128, 273, arm=True),
    card("RTX-PRO-4500", _PRO_4500, 12.0, 32, None, mig=RTX_PRO_4500, oldest_branch=595),
    card("RTX-PRO-6000", _PRO_6000, 12.0, 96, None, mig=RTX_PRO_6000, oldest_branch=575),
)
CARDS = tuple(replace(each, aliases=_GKE[each.name]) if each.name in _GKE else each for each in _ROWS)
