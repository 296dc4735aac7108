"""What NVIDIA's software says about a cluster's GPUs."""
