"""A large, busy cluster for benchmarks/commands.py."""
