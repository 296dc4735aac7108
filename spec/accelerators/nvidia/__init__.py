"""NVIDIA's GPUs. Only NVIDIA's own packages and the registry may import this package."""
