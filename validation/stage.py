"""Runs one plan against a cluster. Whatever goes wrong there ends as a failed check."""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError
from gpuyard.validation.evaluation import PoolEvaluator, verdict
from gpuyard.validation.jobs.runner import Runner, Say, Timeouts
from gpuyard.validation.plan import PLATFORM, PlatformPlan, PoolPlan
from gpuyard.validation.platform_stage import PlatformStage
from gpuyard.validation.pool.inventory import has_simulated_gpus, has_simulated_nodes
from gpuyard.validation.pool.stage import PoolStage
from gpuyard.validation.report import Outcome


def run(
    plan: PoolPlan | PlatformPlan,
    kubeconfig: str | None,
    context: str | None,
    say: Say,
    earlier: Outcome | None = None,
    stop: threading.Event | None = None,
    only: Sequence[str] = (),
) -> Outcome:
    """`only` names the nodes of a pool to test, in place of all."""
    outcome = Outcome()
    pool = plan.name if isinstance(plan, PoolPlan) else None

    def tell(text: str) -> None:
        say(f"Validating {pool or 'the platform'}: {text}")

    try:
        kube = KubeClient.connect(kubeconfig, context, stop)
        in_sandbox = has_simulated_nodes(kube)
        outcome.simulated = in_sandbox or has_simulated_gpus(kube, pool)
        pace = Timeouts.of(plan, in_sandbox)
        if isinstance(plan, PoolPlan):
            evaluator = PoolEvaluator(plan, outcome.simulated, real_containers=not in_sandbox)
            with Runner(kube, plan, plan.name, pace, tell) as runner:
                outcome.logs = runner.logs
                PoolStage(runner, evaluator, outcome, tell, only).run(earlier or Outcome())
        else:
            teams = [*(queue.team for queue in plan.queues), *filter(None, [plan.closed_team])]
            with Runner(kube, plan, PLATFORM, pace, tell, teams) as runner:
                outcome.logs = runner.logs
                PlatformStage(runner, plan, outcome, in_sandbox, tell).run()
    except ApiError as error:
        outcome.checks.append(verdict("cluster", pool, [], [str(error)]))
    return outcome


def run_together(
    plans: Sequence[PoolPlan], kubeconfig: str | None, context: str | None, say: Say, only: Mapping[str, Sequence[str]]
) -> list[Outcome]:
    """`only` holds the named nodes, by pool. Ctrl-C waits only until each pool has deleted its Jobs."""
    stop = threading.Event()
    with ThreadPoolExecutor(max(len(plans), 1)) as threads:
        try:
            return list(
                threads.map(
                    lambda plan: run(plan, kubeconfig, context, say, None, stop, only.get(plan.name, ())), plans
                )
            )
        finally:
            stop.set()
