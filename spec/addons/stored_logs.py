"""The names by which `services.logs` and the commands that read from it find each other."""

NAMESPACE = "gpuyard-logs"
NOTICE = "gpuyard-logs"
"""A ConfigMap in each team's namespace, which tells commands that the cluster keeps logs."""
READER = "reader"
"""The reader's Deployment, Service and ServiceAccount."""
READER_PORT = 8080
READER_PROXY = f"{READER}:{READER_PORT}"
"""The reader's name in a request to the API server's proxy for Services, and so in RBAC."""

AUDIENCE = "gpuyard-logs"
"""The audience of the tokens that the reader takes. The API server does not take them."""
TOKEN_SECONDS = 600
"""The shortest life that Kubernetes gives a token."""
TEAM_ACCOUNT_PREFIX = "team-"
"""With a team's name, a ServiceAccount that has no rights. Its token proves to the reader that one is in the team."""

MINUTE_FORMAT = "%Y%m%dT%H%MZ"
"""The name of the folder that holds the lines which a job wrote in one minute."""
