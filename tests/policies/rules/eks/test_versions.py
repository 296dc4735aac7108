"""Which Kubernetes versions a stack file may name, and what it is told about them. Dates are from EKS's calendar."""

import pytest

from gpuyard.spec.sites.eks.upgrade import as_deployed
from gpuyard.spec.sites.eks.versions import DEFAULT_VERSION, EKS, hourly_fee, standard_support_end, today
from support.rendering import rendered
from support.reviewing import found, reviewed
from support.stacks import cluster

NEWER = {
    "eks.version": "1.45",
    "eks.image": "1.45.1-20290101",
    "eks.addons": {"kube-proxy": "v1.45.0-eksbuild.2"},
}


def notices(version):
    findings = reviewed("dev", {"eks.version": version}).findings
    return [each for each in findings if each.rule == "eks-support"]


@pytest.mark.parametrize(
    ("day", "says", "fee"),
    [("2026-10-02", None, 0.10), ("2026-12-01", "ends on 2026-12-02", 0.10), ("2026-12-02", "ended on", 0.60)],
)
def test_the_end_of_standard_support_is_announced_and_then_priced(monkeypatch, day, says, fee):
    monkeypatch.setenv("GPUYARD_TODAY", day)
    assert [(each.severity, says in each.message, '"1.35"' in each.fix) for each in notices("1.34")] == (
        [("warning", True, True)] if says else []
    )
    assert hourly_fee("1.34") == fee


def test_the_default_is_the_version_with_the_longest_support_and_warns_when_that_ends(monkeypatch):
    assert max(EKS, key=standard_support_end) == DEFAULT_VERSION
    monkeypatch.setenv("GPUYARD_TODAY", "2027-01-01")
    assert notices(None) == []
    monkeypatch.setenv("GPUYARD_TODAY", "2040-01-01")
    assert [each.fix.startswith("Upgrade gpuyard") for each in notices(None)] == [True]


def test_a_day_that_is_no_date_is_named(monkeypatch):
    monkeypatch.setenv("GPUYARD_TODAY", "soon")
    with pytest.raises(SystemExit, match="GPUYARD_TODAY is 'soon'"):
        today()


@pytest.mark.parametrize("version", ["1.36", 1.36, "v1.33"])
def test_a_known_version_is_accepted(version):
    assert found("dev", {"eks.version": version}) == []


@pytest.mark.parametrize("version", ["1.32", "1.36.2", "2.40", "latest", "1.400", ""])
def test_an_older_or_malformed_version_is_refused(version):
    assert found("dev", {"eks.version": version}) == [("eks-version", "eks.version")]


@pytest.mark.parametrize("missing", ["eks.image", "eks.addons"])
def test_a_newer_version_is_refused_without_its_image_or_kube_proxy(missing):
    (error,) = (each for each in reviewed("dev", NEWER | {missing: None}).findings if each.severity == "error")
    assert error.rule == "eks-version" and missing in error.fix


def test_a_newer_version_runs_on_what_the_file_gives():
    assert found("dev", NEWER) == []
    assert ("older-addons", "eks.addons") in found("dev", NEWER, "warning")
    resources = rendered("dev", NEWER)
    assert resources.one("eks/cluster:Cluster")["inputs"]["version"] == "1.45"
    assert {each["inputs"]["releaseVersion"] for each in resources.of("NodeGroup")} == {"1.45.1-20290101"}
    assert resources.one("Addon", "kube-proxy")["inputs"]["addonVersion"] == "v1.45.0-eksbuild.2"
    assert resources.release("cluster-autoscaler")["inputs"]["values"]["image"]["tag"] == "v1.45.0"


def test_without_a_version_an_old_pin_is_a_warning_since_the_cluster_may_be_as_old():
    edits = {"pools.train.image": "1.32.9-20251120"}
    assert found("dev", edits) == []
    assert ("unfinished-upgrade", "pools.train.image") in found("dev", edits, "warning")


@pytest.mark.parametrize(
    ("before", "after", "versions", "assumed"),
    [
        ("1.34", None, ("1.34", "1.34"), False),
        ("1.34", "1.35", ("1.34", "1.35"), False),
        (None, "1.34", ("1.34", "1.34"), True),
        (None, "1.35", ("1.34", "1.35"), True),
    ],
)
def test_a_plan_takes_a_file_without_a_version_to_keep_the_running_one(before, after, versions, assumed):
    update = as_deployed(*(cluster("dev", {"eks.version": each}) for each in (before, after)))
    assert (update.base.spec.eks.version, update.cluster.spec.eks.version) == versions
    assert bool(update.assumption) is assumed
