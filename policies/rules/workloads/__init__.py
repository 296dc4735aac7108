"""The rules on teams' jobs, model servers and notebooks. They are loaded only if there is a workload to check."""
