"""moto, extended with the calls that it lacks. Requests are parsed and replies written from botocore's models."""

import os

# moto reads these as it loads.
os.environ["MOTO_IAM_LOAD_MANAGED_POLICIES"] = "true"
os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"
