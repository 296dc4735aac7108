"""Reads a running cluster, and writes the stack file that describes it."""
