"""The sandbox's `aws eks get-token`, and the check of its tokens.

It runs as a script, with only the standard library.
"""

import argparse
import base64
import hmac
import json
import os
import sys
import time
from pathlib import Path

PREFIX = "k8s-aws-v1."
LIFETIME_SECONDS = 14 * 60
NODES_SECONDS = 120


def issue(key: bytes, cluster: str, principal: str) -> str:
    """A token that names a cluster and an IAM principal, signed with `key`."""
    # The nonce keeps the API server from answering a new token out of its cache.
    claims = base64.urlsafe_b64encode(json.dumps([cluster, principal, os.urandom(8).hex()]).encode()).decode()
    return f"{PREFIX}{claims}.{_signature(key, claims)}"


def read(key: bytes, token: str) -> tuple[str, str] | None:
    """The cluster's name and the principal's ARN, or None if `key` did not sign the token. Other users lack the key."""
    claims, _, signature = token.removeprefix(PREFIX).partition(".")
    if not hmac.compare_digest(signature.encode(), _signature(key, claims).encode()):
        return None
    cluster, principal, _ = json.loads(base64.urlsafe_b64decode(claims))
    return cluster, principal


def _signature(key: bytes, claims: str) -> str:
    return hmac.new(key, claims.encode(), "sha256").hexdigest()


def wait_for_nodes(requests: Path) -> None:
    """Waits until the Nodes match every node group and NodePool that was created before this call.

    A client gets a token before it lists nodes, so it never finds a pool empty whose node is about to register.
    """
    if not requests.is_dir():  # nothing simulates nodes
        return
    request, deadline = requests / os.urandom(8).hex(), time.monotonic() + NODES_SECONDS
    request.touch()
    while request.exists():
        if time.monotonic() > deadline:
            sys.exit(f"The sandbox did not register its nodes within {NODES_SECONDS} s. See its cluster.log.")
        time.sleep(0.02)


def main(key_file: str, node_requests: str, default_principal: str, *arguments: str) -> None:
    """Prints an ExecCredential, as `aws eks get-token` does."""
    parser = argparse.ArgumentParser(prog="aws", description="The sandbox's aws answers only `eks get-token`.")
    parser.add_argument("service", choices=["eks"])
    parser.add_argument("command", choices=["get-token"])
    parser.add_argument("--cluster-name", required=True)
    parser.add_argument("--role-arn", default=default_principal)
    for ignored in ("--region", "--output", "--profile"):
        parser.add_argument(ignored)
    options = parser.parse_args(arguments)
    wait_for_nodes(Path(node_requests))

    asked = json.loads(os.environ.get("KUBERNETES_EXEC_INFO", "{}"))
    credential = {
        "kind": "ExecCredential",
        "apiVersion": asked.get("apiVersion", "client.authentication.k8s.io/v1beta1"),
        "spec": {},
        "status": {
            "expirationTimestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + LIFETIME_SECONDS)),
            "token": issue(Path(key_file).read_bytes(), options.cluster_name, options.role_arn),
        },
    }
    print(json.dumps(credential))


if __name__ == "__main__":
    main(*sys.argv[1:])
