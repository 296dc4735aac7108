"""Add-ons: what gpuyard can install in a cluster."""
