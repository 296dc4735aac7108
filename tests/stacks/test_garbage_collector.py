"""The garbage collector belongs to the program, and not to the library that it calls."""

import gc

from gpuyard.operations.render import render
from gpuyard.sandbox.project import DEFAULT_PROGRAM
from gpuyard.stacks import AiCluster
from support.stacks import ROOT, cluster


def test_constructing_a_cluster_leaves_the_thresholds_alone():
    small, before = cluster("onprem", {"monitoring": False}), gc.get_threshold()
    gc.set_threshold(123_456, 11, 12)
    try:
        chosen = gc.get_threshold()
        render(lambda: AiCluster(small.name, small))
        assert gc.get_threshold() == chosen
    finally:
        gc.set_threshold(*before)


def test_the_sandbox_s_default_program_is_the_repository_s_and_raises_the_threshold():
    assert (ROOT / "__main__.py").read_text().endswith(DEFAULT_PROGRAM)
    assert "gc.set_threshold(" in DEFAULT_PROGRAM
