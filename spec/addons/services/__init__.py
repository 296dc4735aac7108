"""The records of the platform's services, with the models of their settings. Each is a key under `services`."""
