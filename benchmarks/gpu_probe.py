"""The GPU probe's time, and its TFLOP/s against a bare torch.matmul loop on the same GPU. Needs CUDA and torch."""

import importlib.util
import sys
import time
from pathlib import Path

from gpuyard.validation.jobs.results import GpuMeasurements, GpuResult
from gpuyard.validation.local import probe


def bare_tflops() -> float:
    """The TFLOP/s of a bare matmul loop: the best of several square shapes, each after a warm-up."""
    import torch

    dtype = torch.bfloat16 if torch.cuda.get_device_capability()[0] >= 8 else torch.float16
    best = 0.0
    for size in (4096, 6144, 8192, 12288, 16384):
        left, right, product = (torch.randn(size, size, device="cuda", dtype=dtype) for _ in range(3))
        for _ in range(2):
            start, calls = time.perf_counter(), 0
            while time.perf_counter() - start < 1:
                for _ in range(10):
                    torch.matmul(left, right, out=product)
                torch.cuda.synchronize()
                calls += 10
        best = max(best, 2 * size**3 * calls / (time.perf_counter() - start) / 1e12)
    return best


def main() -> str:
    if not importlib.util.find_spec("torch"):
        return "GPU probe: not measured, because torch is not installed"
    start = time.perf_counter()
    result = probe(Path(sys.executable), "here", 300, "gpu.py").read(GpuResult)
    seconds = time.perf_counter() - start
    if isinstance(result, str) or not isinstance(gpu := result.gpus[0], GpuMeasurements):
        return f"GPU probe: not measured: {result}"
    bare = bare_tflops()
    return (
        f"GPU probe on {len(result.gpus)} x {gpu.name}: {seconds:.1f} s (goal: 30 s)\n"
        f"  {gpu.tflops:g} TFLOP/s, {gpu.tflops / bare:.0%} of a bare loop's {bare:.1f} (goal: 95%)"
    )


if __name__ == "__main__":
    print(main())
