"""Fixtures that run the sandbox's AWS alone, inside the test's process."""

import json
import os

import pytest

from gpuyard.sandbox.aws import client, client_environment
from gpuyard.sandbox.layout import Layout, Ports
from gpuyard.sandbox.processes import free_port


@pytest.fixture(scope="session")
def cloud(tmp_path_factory):
    """A Layout whose AWS and token webhook answer. Tests share it, so each takes names or a region of its own."""
    from gpuyard.sandbox.aws.cloud import server

    ports = Ports(**{name: free_port() for name in Ports.model_fields})
    layout = Layout(folder=tmp_path_factory.mktemp("cloud"), ports=ports)
    layout.ca_certificate.write_text("certificate")
    layout.admin_kubeconfig.write_text("kubeconfig")
    servers = server.serve(layout)
    yield layout
    for running in servers:
        running.shutdown()


@pytest.fixture
def aws(cloud, monkeypatch):
    """Makes clients, as `aws(service, region)`. Clients that the product makes reach the same AWS, and nothing else."""
    for name in os.environ:
        if name.startswith("AWS_"):
            monkeypatch.delenv(name)
    for name, value in client_environment(cloud).items():
        monkeypatch.setenv(name, value)
    return lambda service, region="us-west-2": client(cloud, service, region)


def role_and_subnets(aws, name, region):
    """Creates a role that EKS and EC2 may assume, and returns it with subnets in two zones, for a cluster."""
    trust = {"Effect": "Allow", "Principal": {"Service": ["eks.amazonaws.com", "ec2.amazonaws.com"]}}
    role = aws("iam").create_role(RoleName=name, AssumeRolePolicyDocument=json.dumps({"Statement": [trust]}))["Role"]
    subnets = aws("ec2", region).describe_subnets()["Subnets"]
    return role, [each["SubnetId"] for each in subnets if each["DefaultForAz"]][:2]
