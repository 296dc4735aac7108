"""The kinds of cluster that gpuyard deploys to."""
