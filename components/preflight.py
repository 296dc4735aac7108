"""Runs the preflight rules inside a Pulumi program."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pulumi

from gpuyard.policies.registry import findings_for
from gpuyard.policies.review import review
from gpuyard.policies.waivers import is_waived
from gpuyard.spec.findings import Finding, Refused, errors
from gpuyard.spec.findings.grouping import grouped
from gpuyard.spec.loading.stack_file import NoCluster, StackFile, is_secret, read_stack_file
from gpuyard.spec.resolved import Cluster, Pool, Team

# Keyed by id(), since these objects hold dicts and have no hash. Holding each one keeps its id from being reused.
_accepted: dict[int, Cluster | Pool | Team] = {}


def cluster_from_config() -> Cluster:
    """The cluster that the selected stack's config declares, once the preflight rules have accepted it.

    The stack file is read too, for line numbers and for the values whose type Pulumi changes.
    """
    path = _stack_file_path()
    file = _read(path) if path else None
    region, name = pulumi.Config("aws").get("region"), path.name if path else ""
    raw: Any = pulumi.Config("gpuyard").require("cluster")
    with suppress(ValueError):
        raw = json.loads(raw)
    if file and (errors(file.findings) or _agree(file.cluster, raw)):
        # Check the file first, as `gpuyard check` does: its secrets are still encrypted, so no finding can show one.
        result = review(file.cluster, region, file)
        if result.cluster and file.cluster != raw:
            result = review(raw, region, file)
    else:
        # The values came from elsewhere, such as an ESC environment or --config-file.
        # The file still shows which of the keys that came without a value were left blank.
        typed = StackFile(raw, region, lines={(): 0}, blank=file.blank, quoted=file.quoted) if file else None
        result, name = review(raw, region, typed), ""
    if not result.cluster:
        raise refusal(result.findings, name)
    warn(result.findings, name)
    accept(result.cluster)
    return result.cluster


def refusal(findings: Iterable[Finding], file: str = "") -> pulumi.RunError:
    """The error that stops the program and lists `findings`."""
    return pulumi.RunError("\n".join(text for _, text in grouped(findings, file)))


def warn(findings: Iterable[Finding], file: str = "") -> None:
    """Logs `findings` as Pulumi warnings."""
    for _, text in grouped(findings, file):
        pulumi.log.warn(text)


def require(subject: Cluster | Pool | Team) -> None:
    """Stops the program if the preflight rules refuse `subject`."""
    if id(subject) not in _accepted:
        waivers = subject.spec.waivers if isinstance(subject, Cluster) else {}
        if found := [each for each in errors(findings_for(subject)) if not is_waived(each, waivers)]:
            raise refusal(found)
        accept(subject)


def accept(subject: Cluster | Pool | Team) -> None:
    """Records that `subject` has passed the rules, so that `require` does not run them again."""
    _accepted[id(subject)] = subject
    if isinstance(subject, Cluster):
        _accepted.update({id(part): part for part in subject.pools.values()})
        _accepted.update({id(part): part for part in subject.teams.values()})


def _stack_file_path() -> Path | None:
    """The selected stack's file, beside the nearest Pulumi.yaml. With `main`, a program runs in a folder below it."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        for suffix in ("yaml", "yml"):
            if (folder / f"Pulumi.{suffix}").is_file():
                path = folder / f"Pulumi.{pulumi.get_stack()}.{suffix}"
                return path if path.is_file() else None
    return None


def _read(path: Path) -> StackFile | None:
    try:
        return read_stack_file(path)
    except Refused as refused:
        if isinstance(refused, NoCluster) and pulumi.Config("gpuyard").get("cluster") is not None:
            return None
        raise refusal(refused.findings, path.name) from None


def _agree(written: Any, given: Any) -> bool:
    """Whether the config value `given` is the stack file's value `written`, with its secrets decrypted."""
    if is_secret(written):
        return True
    if isinstance(written, dict) and isinstance(given, dict):
        return written.keys() == given.keys() and all(_agree(item, given[key]) for key, item in written.items())
    if isinstance(written, list) and isinstance(given, list):
        return len(written) == len(given) and all(map(_agree, written, given))
    return bool(written == given)
