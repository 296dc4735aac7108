"""The `gpuyard` command: arguments and display. What the commands do is in `gpuyard.operations`."""
