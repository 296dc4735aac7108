"""Simulated nodes. Each advertises only the devices that the installed charts' values would have given it."""
