"""Runs the probes as Kubernetes Jobs, and reads their results and logs."""
