"""Helpers for tests that follow an EKS stack through several updates."""

import json
import subprocess
import sys
from pathlib import Path

from gpuyard.sandbox.aws import client
from gpuyard.sandbox.environment import environment
from support.sandbox_fixtures import kubectl


def aws(stack, service):
    return client(stack.sandbox.layout, service, "us-west-2")


def watched(stack, watch, *arguments, **options):
    """Runs `pulumi` without its preview, and calls `watch` with the update's progress."""
    stack.project.copy()
    arguments = (*arguments, "--yes", "--skip-preview", "--stack", stack.name)
    return stack.project.run(stack.sandbox.processes, *arguments, watch=watch, **options)


def kind(step):
    return step.type.rpartition(":")[2]


def changes(update):
    """The update's changes as (operation, kind, name), without components."""
    return {(step.op, kind(step), step.name) for step in update.changes if not step.component}


def node_groups(stack, cluster):
    """The cluster's node groups, by pool."""
    eks = aws(stack, "eks")
    names = eks.list_nodegroups(clusterName=cluster)["nodegroups"]
    groups = [eks.describe_nodegroup(clusterName=cluster, nodegroupName=name)["nodegroup"] for name in names]
    return {group["labels"]["gpuyard.io/pool"]: group for group in groups}


def machines(stack, cluster):
    """For each pool, the settings whose change makes EKS replace its nodes."""
    return {
        pool: (group["nodegroupName"], group["releaseVersion"], group["launchTemplate"]["version"])
        for pool, group in node_groups(stack, cluster).items()
    }


def objects(stack, kinds):
    return json.loads(kubectl(stack.sandbox.layout, "get", kinds, "--all-namespaces", "--output=json").stdout)["items"]


def audit(stack):
    """Runs `gpuyard audit` against the sandbox, and returns its exit code and the leftovers."""
    command = [Path(sys.executable).with_name("gpuyard"), "audit", stack.file, "--json"]
    result = subprocess.run(command, env=environment(stack.sandbox.layout), capture_output=True, text=True)
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert report["notChecked"] == {}
    return result.returncode, {each["id"]: each["keptBecause"] for each in report["leftovers"]}
