"""Says why a job waits, does not start or has ended. `explain.explain` asks the other modules in turn."""
