"""The records of the platform's services, each with the model of its settings."""
