"""What `gpuyard usage` does: reads a month from the agent's ledger, and reports it."""
