import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpuyard.components.cluster.queues import cluster_queue, cohort
from gpuyard.spec.resolved.maintenance import scaled_down
from gpuyard.spec.resolved.quota import most_usable
from support.stacks import cluster

GPU = "nvidia.com/gpu"


def entry(queue, resource=GPU):
    (flavor,) = queue["spec"]["resourceGroups"][0]["flavors"]
    return next(each for each in flavor["resources"] if each["name"] == resource)


def lab(vision, language, nodes, **more):
    quota = {"teams.vision.quota.dgx": vision, "teams.language.quota.dgx": language}
    return cluster("onprem", {**quota, "pools.dgx.maintenance": nodes, **more})


@pytest.mark.parametrize(
    ("declared", "nodes", "left"),
    [
        ((8, 8), ["dgx-03"], ("8", "8", "8")),
        ((16, 8), ["dgx-03"], ("16", "8", "0")),
        ((16, 12), ["dgx-03"], ("14", "10", "0")),
        ((24, 8), ["dgx-03"], ("18", "6", "0")),
        (("75%", "25%"), ["dgx-03", "dgx-03"], ("18", "6", "0")),
        ((16, 16), ["dgx-01", "dgx-02", "dgx-03", "dgx-04"], ("0", "0", "0")),
    ],
)
def test_the_unassigned_gpus_go_first_and_then_each_teams_in_proportion(declared, nodes, left):
    resolved = lab(*declared, nodes)
    pool, teams = resolved.pools["dgx"], resolved.teams
    queues = [
        cluster_queue(teams["vision"], pool),
        cluster_queue(teams["language"], pool),
        cohort(pool, teams.values()),
    ]
    assert tuple(entry(queue)["nominalQuota"] for queue in queues) == left


def test_a_lending_limit_falls_with_the_quota_since_kueue_refuses_one_above_it():
    resolved = lab(16, 16, ["dgx-03"], **{"teams.vision.lendingLimit.dgx": 14})
    queue = cluster_queue(resolved.teams["vision"], resolved.pools["dgx"])
    assert entry(queue) == {"name": GPU, "nominalQuota": "12", "lendingLimit": "12"}


def test_rules_and_namespace_caps_still_see_the_whole_pool():
    resolved = lab(16, 16, ["dgx-03"], **{"teams.vision.borrow": False})
    assert [most_usable(team, resolved.pools["dgx"])[GPU] for team in resolved.teams.values()] == [32, 16]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(st.sampled_from("abcdef"), st.integers(0, 64)), st.integers(0, 200))
def test_no_device_is_lost_and_nobody_is_more_than_one_from_their_proportion(shares, available):
    total, result = sum(shares.values()), scaled_down(shares, available)
    assert sum(result.values()) == min(total, available)
    for name, share in shares.items():
        assert result[name] <= share
        assert abs(result[name] * total - share * min(total, available)) < max(total, 1)
    assert scaled_down(dict(reversed(shares.items())), available) == result
