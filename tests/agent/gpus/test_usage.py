"""The ledger on a real API server, Kueue and Prometheus, and `gpuyard usage` on it. The figures are worked by hand."""

import base64
import csv
import json
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from gpuyard.agent import ledger
from gpuyard.agent.duties.usage.store import Ledger
from gpuyard.agent.ledger import LEDGERS, Row, month_of, months_later, start_of
from gpuyard.kube.errors import ApiError
from gpuyard.sandbox.environment import environment
from support.gpu_duties import ACTIVITY, TEAMS, UTILIZATION, series, timestamp
from support.prometheus import prometheus
from support.queueing import job
from support.sandbox_fixtures import kubectl
from support.tenancy import User, refusal

pytestmark = pytest.mark.upstream

PRESENT = month_of(time.time())
FIRST, SECOND = months_later(PRESENT, -2), months_later(PRESENT, -1)
MIDNIGHT = start_of(SECOND)
COPY = "/api/v1/namespaces/alpha/configmaps/gpuyard-usage"
NO_MONITORING = {"monitoring": False, "pools.train.idleGpus": None, "pools.mig.idleGpus": None}


def usage(yard, *arguments, team=None):
    """Runs the command as the administrator, or as a scientist of `team` with a kubeconfig laid out as a team's is."""
    config = yaml.safe_load(yard.layout.admin_kubeconfig.read_text())
    (context,) = config["contexts"]
    if team:
        context["name"] = config["current-context"] = f"{context['context']['cluster']}.{team}"
        context["context"]["namespace"] = team
        config["users"][0]["user"]["as"] = f"scientist-of-{team}"
    (file := yard.layout.folder / "usage.kubeconfig").write_text(yaml.safe_dump(config))
    command = [Path(sys.executable).with_name("gpuyard"), "usage", *arguments]
    command += [] if team else [f"--context={context['name']}"]
    variables = environment(yard.layout) | {"KUBECONFIG": str(file), "COLUMNS": "200"}
    return subprocess.run(command, env=variables, capture_output=True, text=True)


def report(yard, month, *arguments, team=None):
    result = usage(yard, f"--month={month}", "--json", *arguments, team=team)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def figures(found):
    return {(row["team"], row["pool"]): (row["gpuHours"], row["use"], row["costUsd"]) for row in found["rows"]}


def start_jobs(yard):
    request = {"name": "gpu", "exactly": {"deviceClassName": "gpu.nvidia.com", "count": 2}}
    template = {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate", "metadata": {"name": "two"}}
    claim = job("claim", "claims", {}, resourceClaims=[{"name": "gpu", "resourceClaimTemplateName": "two"}])
    claim["spec"]["template"]["spec"]["containers"][0]["resources"]["claims"] = [{"name": "gpu"}]
    yard.submit("alpha", template | {"spec": {"spec": {"devices": {"requests": [request]}}}}, claim)
    yard.submit("alpha", job("share", "sliced", {"nvidia.com/gpu.shared": 1}), job("cpu", "cpu", {}, cpu="1500m"))
    yard.run("borrows", "train", 1, team="mar-1")
    pods = *yard.run("train", "train", 4), *yard.run("slice", "mig", {"nvidia.com/mig-3g.40gb": 1})
    for name in ("claim", "share", "cpu"):
        yard.ready(name)
    yard.submit("mar-1", job("waits", "train", 8, pods=2))
    yard.caught_up()
    return pods


@pytest.fixture(scope="module")
def recorded(installed, tmp_path_factory):
    """The agent runs from 23:30 on a month's last day until it is killed at 00:30:15, and again from 01:00 to 01:30.

    In between, the price of `train` is doubled, and the pool `sliced` is removed.
    """
    yard, early, late = installed, range(-1800, 1801, 30), range(3600, 5401, 30)
    for team in TEAMS:
        binding = ["--clusterrole=gpuyard-scientist", f"--user=scientist-of-{team}", f"--namespace={team}"]
        kubectl(yard.layout, "create", "rolebinding", "by-name", *binding)
    whole, part = start_jobs(yard)
    half, full = {MIDNIGHT + at: 50 for at in early}, {MIDNIGHT + at: 100 for at in late}
    with prometheus(tmp_path_factory.mktemp("prometheus")) as server:
        server.write(
            [
                *(series(UTILIZATION, whole, gpu, half | (full if gpu < 2 else {})) for gpu in range(4)),
                series(ACTIVITY, part, 0, dict.fromkeys(half | full, 0.2), GPU_I_ID=1),
                series(ACTIVITY, whole, 3, dict.fromkeys(half | full, 1), namespace="alpha"),
            ]
        )
        step = yard.start("usage", server.url)
        for at in (-1800, *range(-1770, 31, 60), *range(60, 1801, 60), 1815):
            step(MIDNIGHT + at)
        changes = {"prices.train": 160, "pools.sliced": None, "teams.alpha.quota.sliced": None}
        step = yard.start("usage", server.url, changes)
        for at in range(3600, 5401, 60):
            step(MIDNIGHT + at)
    yard.clear(TEAMS)
    return yard


def test_a_month_ends_at_midnight_and_slices_shares_and_claims_count_as_their_part_of_a_gpu(recorded):
    found = report(recorded, FIRST)

    assert figures(found) == {
        ("alpha", "train"): (2, 0.5, 20),
        ("alpha", "mig"): (0.214286, 0.2, 1.5),
        ("alpha", "sliced"): (0.125, None, None),
        ("alpha", "claims"): (1, None, 2),
        ("alpha", "cpu"): (0, None, 0.075),
        ("mar-1", "train"): (0.5, None, 5),
        (None, "train"): (5.5, None, 55),
        (None, "mig"): (0.785714, None, 5.5),
        (None, "sliced"): (0.375, None, None),
        (None, "claims"): (1, None, 2),
        (None, "cpu"): (0, None, 3.075),
    }
    assert (found["recordedHours"], found["until"]) == (0.5, timestamp(MIDNIGHT))
    assert [(gap["start"], gap["end"]) for gap in found["gaps"]] == [
        (timestamp(start_of(FIRST)), timestamp(MIDNIGHT - 1800))
    ]


def test_a_kill_leaves_a_gap_and_a_new_price_or_a_removed_pool_leaves_the_past_alone(recorded):
    found = report(recorded, SECOND, "--team=alpha")

    # Of 4 GPU-hours, 2 were half busy, 1 was fully busy, and 1 had no series from the exporter.
    assert figures(found)["alpha", "train"] == (4, 0.6667, 20 + 40)
    assert figures(found)["alpha", "sliced"] == (0.125, None, None)
    assert found["recordedHours"] == 1
    assert found["missingHours"] == (start_of(PRESENT) - MIDNIGHT) / 3600 - 1
    assert found["gaps"][0] == {"start": timestamp(MIDNIGHT + 1800), "end": timestamp(MIDNIGHT + 3600), "hours": 0.5}


def test_the_table_says_what_is_missing(recorded):
    assert usage(recorded, f"--month={SECOND}", team="alpha").stdout.splitlines() == [
        f"Usage of alpha in {SECOND}, up to {PRESENT}-01 00:00 UTC",
        "",
        "Team   Pool    GPU-hours      Use  Measured             Cost",
        "alpha  claims       2.00  unknown        0%            $4.00",
        "alpha  cpu          0.00                               $0.15",
        "alpha  mig          0.43      20%      100%            $3.00",
        "alpha  sliced       0.12  unknown        0%         no price",
        "alpha  train        4.00      67%       75%           $60.00",
        "alpha  (all)        6.55      61%       52%  at least $67.15",
        "",
        f"Not recorded, and so in no figure: {(hours := (start_of(PRESENT) - MIDNIGHT) / 3600) - 1:.1f} h (UTC).",
        f"  {SECOND}-01 00:30 to {SECOND}-01 01:00  30 min",
        f"  {SECOND}-01 01:30 to {PRESENT}-01 00:00  {hours - 1.5:.1f} h",
        "Node-hours without a price, which no cost includes: 0.12 in sliced. `prices` sets one from then on.",
        "GPU-hours without a utilisation series, which Use leaves out: 2.00 in claims, 0.12 in sliced, 1.00 in train.",
    ]


def test_in_csv_a_name_stays_text_and_an_unknown_figure_is_empty(recorded):
    result = usage(recorded, f"--month={FIRST}", "--csv")
    rows = {(row["team"], row["pool"]): row for row in csv.DictReader(result.stdout.splitlines())}

    shown = ("gpu_hours", "use", "cost_usd", "recorded_hours")
    assert [rows["'mar-1", "train"][key] for key in shown] == ["0.5", "", "5", "0.5"]
    assert [rows["(nobody)", "sliced"][key] for key in shown] == ["0.375", "", "", "0.5"]
    assert len(rows) == 11 and "Not recorded" in result.stderr


def test_a_scientist_sees_only_the_own_team(recorded):
    assert report(recorded, FIRST, team="mar-1") == report(recorded, FIRST, "--team=mar-1")
    assert list(figures(report(recorded, FIRST, team="mar-1"))) == [("mar-1", "train")]

    refused = usage(recorded, f"--month={FIRST}", "--team=alpha", team="mar-1")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr == "You have no role in a team called alpha, so you may not read its usage.\n"


def test_no_member_of_a_team_can_change_its_copy_or_reach_the_ledger(recorded):
    engineer = User(recorded.api, "someone", "alpha")
    body = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "gpuyard-usage", "namespace": "alpha"}}
    only_the_agent = "Only gpuyard's agent may write the ConfigMap gpuyard-usage."

    assert only_the_agent in refusal(lambda: engineer.merge(COPY, {"binaryData": None}))
    assert only_the_agent in refusal(lambda: engineer.delete(COPY))
    assert only_the_agent in engineer.refusal(body)
    assert not engineer.refusal(body | {"metadata": {"name": "usage", "namespace": "alpha"}})
    for verb in ("get", "list", "update", "patch", "delete"):
        assert not engineer.may(verb, "configmaps", "gpuyard-agent", f"usage-{FIRST}")


def test_the_agent_can_write_no_other_config_map_of_a_team_and_cannot_delete_its_code(recorded):
    other = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "gpuyard", "namespace": "alpha"}}
    (code,) = (each for each in recorded.items(LEDGERS) if each.get("immutable"))

    assert "cannot patch" in refusal(lambda: recorded.agent.apply(other, "test"))
    assert "only its ledgers" in refusal(lambda: recorded.agent.delete(f"{LEDGERS}/{code['metadata']['name']}"))


@pytest.mark.parametrize("team", [None, "alpha"])
def test_a_month_without_a_record_is_an_error_and_not_zero(recorded, team):
    result = usage(recorded, f"--month={(month := months_later(PRESENT, -13))}", "--csv", team=team)

    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == f"No usage was recorded in {month}. There are records of {FIRST}, {SECOND}.\n"


def test_an_administrator_is_told_of_a_misspelt_team(recorded):
    result = usage(recorded, f"--month={FIRST}", "--team=alpah")

    assert result.returncode == 2 and "There is no team alpah" in result.stderr


@pytest.fixture
def scratch(yard):
    """Afterwards the ledgers and the teams' copies are as they were."""
    before = [each for each in yard.items("/api/v1/configmaps") if "usage" in each["metadata"]["name"]]

    def remove():
        yard.api.delete(LEDGERS, ledger.LEDGER_LABEL)
        for team in TEAMS:
            yard.api.delete(f"/api/v1/namespaces/{team}/configmaps/gpuyard-usage")

    remove()
    yard.caught_up()
    yield yard
    remove()
    for each in before:
        metadata = {key: each["metadata"].get(key) for key in ("name", "labels")}
        path = f"/api/v1/namespaces/{each['metadata']['namespace']}/configmaps"
        yard.api.request("POST", path, {"metadata": metadata, "binaryData": each["binaryData"]})


def test_two_agents_at_once_and_a_clock_that_goes_back_count_no_second_twice(scratch):
    one, other = scratch.start("usage", None, NO_MONITORING), scratch.start("usage", None, NO_MONITORING)
    conflicts = 0
    for at in (*range(0, 1801, 60), *range(900, 3601, 60)):
        for step in (one, other) if at % 120 else (other, one):
            try:
                step(MIDNIGHT + at)
            except ApiError as error:
                conflicts += error.status == 409

    found = report(scratch, SECOND)
    assert conflicts and found["recordedHours"] == 1
    assert figures(found)[None, "train"] == (16, None, 160)


def test_hours_and_cost_are_counted_while_prometheus_is_down(scratch, tmp_path):
    scratch.run("train", "train", 6)
    scratch.caught_up()
    with prometheus(tmp_path) as server:
        step = scratch.start("usage", server.url)
    step(MIDNIGHT)
    step(MIDNIGHT + 60)

    assert figures(report(scratch, SECOND, "--team=alpha")) == {("alpha", "train"): (0.1, None, 1)}


def test_fourteen_months_are_kept_also_of_a_team_that_is_gone_and_a_lost_copy_comes_back(scratch):
    store = Ledger(scratch.agent)
    for age in range(15, 0, -1):
        start = start_of(months_later(PRESENT, -age))
        store.add(start, start + 3600, {team: {"old": Row(gpus=age, nodes=1)} for team in ("alpha", "gone")})
        store.save()
    step = scratch.start("usage", None, NO_MONITORING)
    step(start_of(PRESENT))
    step(start_of(PRESENT) + 15)

    kept = sorted(each["metadata"]["name"] for each in scratch.items(LEDGERS, labelSelector=ledger.LEDGER_LABEL))
    assert kept == [f"usage-{months_later(PRESENT, -age)}" for age in range(13, -1, -1)]
    oldest = months_later(PRESENT, -13)
    assert figures(report(scratch, oldest, "--team=gone")) == {("gone", "old"): (13, None, None)}
    assert ledger.stored_month(scratch.api.find(COPY), oldest).rows == {"alpha": {"old": Row(gpus=46800, nodes=3600)}}


def test_a_month_of_200_teams_in_50_pools_fits_in_one_config_map(scratch):
    numbers = random.Random(0)

    def name():
        return "".join(numbers.choices("abcdefghijklmnopqrstuvwxyz", k=30))

    pools, store = [name() for _ in range(50)], Ledger(scratch.agent)
    rows = {
        name(): {pool: Row(**{key: numbers.random() * 99 for key in vars(Row())}) for pool in pools} for _ in range(200)
    }
    store.add(MIDNIGHT, start_of(PRESENT), rows)
    store.save()

    assert len(report(scratch, SECOND)["rows"]) == 10_000
    assert len(base64.b64decode(scratch.api.find(f"{LEDGERS}/usage-{SECOND}")["binaryData"][SECOND])) < 0.75 * 2**20
