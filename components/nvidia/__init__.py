"""NVIDIA's operators, GPU sharing and GPU metrics."""
