"""The preflight rules that concern only NVIDIA's GPUs and operators."""
