"""The records of the operators that run teams' workloads. Each is a key under `operators` in a stack file."""
