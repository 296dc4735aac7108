"""The duties of the agent. Each module has `Settings`, `SECONDS` and `start`, which `agent.main` describes."""
