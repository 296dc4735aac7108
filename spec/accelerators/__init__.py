"""Accelerator vendors. Each has a package here, and the rest of gpuyard reads it only through its `Accelerator`."""
