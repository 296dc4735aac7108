"""What each of the agent's duties needs. Each module has a function `duty(cluster)`, and is found by itself."""
