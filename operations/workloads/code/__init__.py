"""Sends the files and folders of `gpuyard job --file` with a job."""
