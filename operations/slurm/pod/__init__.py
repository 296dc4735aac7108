"""What a batch script's pods run. It is sent with the job, and needs only the standard library of Python 3.8."""
