"""The `store` check: a file written to each shared store on one node can be read on another."""

import secrets
from collections.abc import Iterator

from gpuyard.validation.checks.base import Platform, PlatformCheck, errors_of, script
from gpuyard.validation.evaluation import pass_or_fail, skipped
from gpuyard.validation.jobs.manifests import DATA, Probe
from gpuyard.validation.plan import claim_name
from gpuyard.validation.report import Check

NAME = "store"


def _run(platform: Platform) -> Iterator[Check]:
    plan, stores = platform.plan, platform.plan.stores
    # GPU nodes come first, because their mounts are the ones that jobs depend on.
    nodes = [*platform.gpu_nodes, *sorted(platform.pool_of.keys() - set(platform.gpu_nodes))][:2]
    if not nodes:
        yield pass_or_fail(NAME, None, [], ["no node is Ready to mount the stores"])
        return
    # Every run uses the same file name, so that a store which exports its files to S3 does not pile them up there.
    path_and_token = (f"{DATA}/.gpuyard-validation-{plan.cluster}", secrets.token_hex(8))

    def probe(store: str, node: str, *action: str) -> Probe:
        claim = {"claimName": claim_name(store, stores[store]), "readOnly": stores[store] == "read"}
        return Probe(script(*action), node, volume={"persistentVolumeClaim": claim})

    def first_action(store: str) -> tuple[str, ...]:
        if stores[store] == "read":
            return "list_folder", DATA
        return "share_and_write" if store in plan.own_lustre else "write", *path_and_token

    first = platform.run_probes([probe(store, nodes[0], *first_action(store)) for store in stores])
    problems = {store: errors_of(store, end) for store, end in zip(stores, first, strict=True)}
    written = [store for store, access in stores.items() if access == "write" and not problems[store]]
    reads = platform.run_probes([probe(store, nodes[-1], "read", *path_and_token) for store in written])
    problems |= {store: errors_of(store, end) for store, end in zip(written, reads, strict=True)}
    for store in stores:
        used = nodes if store in written else nodes[:1]
        if problems[store]:
            yield pass_or_fail(NAME, None, used, problems[store])
        elif platform.in_sandbox:
            yield skipped(NAME, None, used, "its claim is bound, but a folder stands in for the store")
        else:
            done = "written and read" if store in written else "mounted and listed, since no team writes to it"
            yield Check(check=NAME, nodes=used, status="passed", reason=f"{store}: {done}")


CHECK = PlatformCheck(NAME, applies=lambda platform: bool(platform.plan.stores), run=_run, runs_in_sandbox=True)
