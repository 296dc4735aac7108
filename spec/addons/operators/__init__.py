"""The records of the operators that run teams' workloads."""
