"""Rules on whether a workload's default image suits its pool's GPUs and fabric."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gpuyard.policies.registry import Problem, Problems
from gpuyard.policies.workloads import workload_rule
from gpuyard.spec.accelerators.record import STOCK_IMAGES
from gpuyard.spec.catalog import GpuModel, instance_type, instance_type_names
from gpuyard.spec.names import EFA
from gpuyard.spec.workloads import JobSpec, ServerSpec

if TYPE_CHECKING:
    from gpuyard.spec.workloads.placement import Placed


def _stock(workload: Placed) -> str | None:
    """The key of the stock image that the workload runs, by default or by name. None if it runs another."""
    spec = workload.spec
    if spec.image or isinstance(spec, JobSpec):
        named = str(spec.image).removeprefix("docker.io/")
        return next(
            (key for key in STOCK_IMAGES if workload.stock_image(key).removeprefix("docker.io/") == named), None
        )
    return spec.engine if isinstance(spec, ServerSpec) else "jupyter"


def _other_gpus(workload: Placed) -> list[GpuModel]:
    """The GPUs of all the sizes that Karpenter may launch for the workload. The pool names only its weakest."""
    sizes = [size for size in workload.pool.sizes or () if size.gpus >= (workload.spec.gpus or 1)]
    types = [instance_type(size.name) for size in sizes if size.name in instance_type_names()]
    return [each.gpu for each in types if each.gpu]


@workload_rule("stock-image")
def stock_image_runs_on_the_gpu(workload: Placed) -> Problems:
    """The stock image of an engine or a notebook has kernels for the pool's GPUs, and is built for its CPU."""
    key, gpu, accelerator = _stock(workload), workload.pool.gpu_model, workload.pool.accelerator
    if not key or not gpu:
        return
    fix = "Name an `image` that is built for this GPU, or another pool."
    if not (stock := accelerator.stock_images[key]):
        yield Problem("image", f"gpuyard has no stock image of {key} for {accelerator.title}'s GPUs.", fix)
    elif reason := next(filter(None, map(stock.why_not, (gpu, *_other_gpus(workload)))), None):
        yield Problem("image", f"The stock image {workload.stock_image(key)} {reason}.", fix)


@workload_rule("stock-image", "warning")
def stock_image_can_use_the_fabric(workload: Placed) -> Problems:
    """A server that spans nodes on EFA names an image with EFA's libraries, which vLLM's own lacks."""
    if _stock(workload) == "vllm" and EFA in workload.amounts:
        yield Problem(
            "image",
            "vLLM's stock image has neither libfabric nor the aws-ofi-nccl plugin, so its nodes would talk over TCP "
            "and leave EFA idle.",
            "Name an `image` that has both, such as vLLM's with AWS's EFA installer run in it.",
        )
