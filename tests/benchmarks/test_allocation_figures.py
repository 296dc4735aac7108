"""The allocation benchmark's arithmetic, on cases worked out by hand."""

import pytest
from allocation import goals

from replay.cluster import Recorder
from replay.figures import Replay, Run
from replay.trace import Job, Trace, trace

BORROWER = Job("borrower", "audio", 64, submitted=0, seconds=8)
OWNER = Job("owner", "vision", 16, submitted=4, seconds=2)


def test_figures_of_one_reclaim():
    runs = [Run(BORROWER, 1, 5, preempted=True), Run(OWNER, 6, 8), Run(BORROWER, 9)]
    replay = Replay(Trace([BORROWER, OWNER], 10), runs)
    # Work waits in seconds 0, 4, 5, 6, 7 and 8, in which 0, 64, 0, 16, 16 and 0 GPUs are held.
    assert replay.allocated == pytest.approx(96 / 6 / 64)
    assert replay.useful == pytest.approx((16 * 2 + 64 * 1) / 640)
    assert replay.lost == pytest.approx(64 * 4 / 640)
    # In seconds 6 and 7, the 48 idle GPUs are too few for the borrower.
    assert replay.left_over == pytest.approx(48 * 2 / 6 / 64)
    assert (replay.finished, replay.preemptions) == (1, 1)
    assert replay.mean_wait == pytest.approx((5 + 2) / 2)
    assert replay.reclaims == pytest.approx([2])


def test_a_guarantee_that_never_comes_back_counts_to_the_end():
    assert Replay(Trace([BORROWER, OWNER], 10), [Run(BORROWER, 0)]).reclaims == pytest.approx([6])


@pytest.mark.parametrize(
    ("taken", "back", "met"),
    [(5, 6, [True, True, True]), (5, 20, [False, False, False]), (18, 18.5, [True, False, True])],
    ids=["at once", "late", "after much work"],
)
def test_each_goal_is_judged_by_its_own_figure(taken, back, met):
    owner = Job("owner", "vision", 16, submitted=4, seconds=100)
    others = Job("others", "audio", 48, submitted=4, seconds=100)
    runs = [Run(BORROWER, 0, taken, preempted=True), Run(owner, back), Run(others, back)]
    assert list(goals([Replay(Trace([BORROWER, owner, others], 100), runs)]).values()) == met


def test_a_gang_runs_only_while_all_its_pods_have_nodes():
    recorder = Recorder(Trace([OWNER], 10))

    def note(uid, phase="Running", node="dgx-0", **metadata):
        metadata |= {"uid": uid, "labels": {"job": "owner"}}
        recorder.note({"metadata": metadata, "spec": {"nodeName": node}, "status": {"phase": phase}}, gone=False)
        return [(run.end != float("inf"), run.preempted) for run in recorder.runs]

    assert note("a") == note("b", "Pending", node=None) == []
    assert note("b") == [(False, False)]
    assert note("a", deletionTimestamp="now") == note("b", deletionTimestamp="now") == note("c") == [(True, True)]
    assert note("d") == note("b", "Failed", deletionTimestamp="now") == [(True, True), (False, False)]
    assert note("c", "Succeeded") == [(True, True), (True, False)]


def test_a_seed_gives_one_trace_and_stretching_keeps_its_load():
    assert trace(1) == trace(1) != trace(2)
    assert trace(1, stretch=3).offered == pytest.approx(trace(1).offered)
