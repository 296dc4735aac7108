"""Rules that find secrets in free-form values: Helm values, environment variables, commands and user data."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from gpuyard.policies.registry import Problem, Problems, cluster_rule
from gpuyard.spec.resolved import Cluster
from gpuyard.spec.secret import holds_a_secret, names_a_secret

Verdict = Literal["certain", "likely"]

# Keys of upstream charts below which every value goes into a Secret.
_SECRET_MAPS = {"envRenderSecret", "secretContents", "secureJsonData", "stringData"}
# Values that are not secrets themselves: a variable, a template, a path, a URL or a boolean.
_REFERENCE = re.compile(r"\s*|[$<\[/]\S*|.*\{\{.*|[a-z0-9+]+://\S*|true|false|none", re.IGNORECASE | re.DOTALL)
# Other keys that end in `secret`, such as `existingSecret`, name a Kubernetes Secret.
_OWN_SECRET = re.compile(r"(api|app|client|cookie|github|gitlab|gogs|jwt|session|shared|signing|webhook)secret$")
_ASSIGNMENT = re.compile(r"(password|client_?secret|secret_?access_?key|api_?key)[\"']? *[:=] *[\"']?\w", re.IGNORECASE)
_IN_CLEAR = "is in clear text in this file, in previews and in Pulumi's state"
_REVOKE = "If the file was shared, revoke it."


def _verdict(path: list[str], key: str, value: Any) -> Verdict | None:
    """How likely `value`, at `key` below `path`, is to be a secret. None if it does not look like one."""
    text, name = str(value), re.sub(r"[\W_]", "", key.lower())
    if holds_a_secret(f"{key}: {text}"):
        return "certain"
    if value is None or isinstance(value, bool) or _REFERENCE.fullmatch(text) or name.startswith("existing"):
        return None
    if _SECRET_MAPS.intersection(path) or name.endswith("password") or _OWN_SECRET.search(name):
        return "certain"
    if names_a_secret(key) and isinstance(value, str) and not name.endswith("secret"):
        # Charts also use these keys for the name of a Secret, or of one of its entries.
        may_be_a_name = name.endswith(("secretkey", "privatekey", "credential", "credentials")) or name == "accesskey"
        return "likely" if may_be_a_name else "certain"
    return "likely" if _ASSIGNMENT.search(text) else None


def secrets_in(value: Any, path: list[str], key: str = "") -> Iterator[tuple[str, Verdict]]:
    """The path and verdict of each value within `value` that looks like a secret."""
    if isinstance(value, dict):
        for name, item in value.items():
            # As in a container's `env`, the name may stand beside the value.
            yield from secrets_in(item, [*path, str(name)], str(value.get("name", key) if name == "value" else name))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from secrets_in(item, [*path, str(index)])
    elif verdict := _verdict(path, key, value):
        yield ".".join(path), verdict


def _in_overrides(cluster: Cluster, wanted: Verdict) -> Iterator[str]:
    for chart, spec in sorted(cluster.spec.charts.items()):
        for path, verdict in secrets_in(spec.values, ["charts", chart, "values"]):
            # Grafana's password has a rule of its own.
            if verdict == wanted and path != "charts.kube-prometheus-stack.values.grafana.adminPassword":
                yield path


@cluster_rule("chart-secret")
def overrides_hold_no_secret(cluster: Cluster) -> Problems:
    """Helm values hold no password, token or private key. A doubtful value, or one in `services.custom`, only warns."""
    for path in _in_overrides(cluster, "certain"):
        fix = f"Put it into a Kubernetes Secret, and give the chart that Secret's name instead. {_REVOKE}"
        yield Problem(path, f"This is a secret, and a chart's value {_IN_CLEAR}.", fix)


@cluster_rule("chart-secret", "warning")
def values_look_like_no_secret(cluster: Cluster) -> Problems:
    paths = list(_in_overrides(cluster, "likely"))
    for name, custom in sorted(cluster.spec.services.custom.items()):
        paths += [path for path, _ in secrets_in(custom.values, ["services", "custom", name, "values"])]
    for path in paths:
        fix = f"If it is one, put it into a Kubernetes Secret, and give the chart that Secret's name. {_REVOKE}"
        yield Problem(path, f"This looks like a secret, and a chart's value {_IN_CLEAR}.", fix)


@cluster_rule("exposed-secret", "warning")
def pods_and_nodes_are_handed_no_secret(cluster: Cluster) -> Problems:
    """Workloads' variables, commands and files, pools' `userData` and volumes' settings hold nothing like a secret."""
    for name, store in cluster.storage.items():
        keys = {"attributes": store.attributes, "mountOptions": store.mount_options} if store.kind == "volume" else {}
        for path, _ in secrets_in(keys, ["storage", name]):
            fix = f"If it is one, put it into the Secret that the store's `secret` names. {_REVOKE}"
            yield Problem(path, f"This looks like a secret, and it {_IN_CLEAR}.", fix)
    for team in cluster.teams.values():
        for name, workload in team.spec.workloads.items():
            given = {key: getattr(workload, key, None) for key in ("env", "command", "args", "files")}
            for path, _ in secrets_in(given, ["teams", team.name, "workloads", name]):
                fix = f"If it is one, put it into a Secret in the team's namespace, listed under `secrets`. {_REVOKE}"
                yield Problem(path, f"This looks like a secret, and it {_IN_CLEAR}.", fix)
    for pool in cluster.pools.values():
        if _verdict([], "", pool.spec.user_data):
            fix = f"If it is one, have the script fetch it, such as from AWS Secrets Manager. {_REVOKE}"
            yield Problem(f"pools.{pool.name}.userData", f"This seems to hold a secret, and it {_IN_CLEAR}.", fix)
