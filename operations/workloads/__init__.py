"""What `gpuyard job` and `gpuyard size` do for a team's scientists."""
