"""The records of NVIDIA's add-ons."""
