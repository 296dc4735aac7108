"""Add-ons: the operators, services and charts that gpuyard can install. Each has one record, with no Pulumi in it."""
