"""The second layer: each card's results, against the declared model, its floors and the rest of its pool."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gpuyard.spec.catalog import GPUS, GpuModel
from gpuyard.spec.quantity import MIB
from gpuyard.validation.evaluation import RAN_ON_CPU, SIMULATED_SHARE, PoolEvaluator, typical
from gpuyard.validation.jobs.results import EndedProbe, Failure, GpuMeasurements, GpuResult
from gpuyard.validation.report import Check


class Speed(NamedTuple):
    check: str
    field: str
    floor: str
    unit: str
    share: float
    """Of the pool's typical figure, below which a card is an outlier. Slots differ in their PCIe lanes."""


SPEEDS = (
    Speed("tflops", "tflops", "tflops", "TFLOP/s", 0.75),
    Speed("memory-bandwidth", "memory", "memory_bandwidth", "GB/s", 0.8),
    Speed("host-copy", "host", "host_copy", "GB/s", 0.4),
)


def is_model(model: GpuModel, name: str, mib: int | None) -> bool:
    """Whether CUDA's `name`, such as NVIDIA A100-SXM4-80GB, and the memory if it is a whole card's, fit `model`."""
    said, declared = (set(re.findall(r"[a-z0-9]+", text.lower())) for text in (name, model.name))
    family = {word for word in declared if not re.fullmatch(r"sxm|pcie|\d+gb", word)}
    same_board = not said & {"pcie", "nvl"} if "sxm" in declared else "pcie" in said or "pcie" not in declared
    return family <= said and same_board and (mib is None or 0.88 < mib * MIB / 1e9 / model.memory_gb < 1.12)


def identify(card: GpuMeasurements) -> GpuModel | None:
    return next((model for model in GPUS.values() if is_model(model, card.name, card.mib)), None)


@dataclass
class _Node:
    cards: dict[str, GpuMeasurements]
    problems: list[str]
    memlock: int | None = None


def evaluate_gpus(evaluator: PoolEvaluator, ends: Mapping[str, Sequence[EndedProbe]]) -> list[Check]:
    """`ends` holds, by node, its one pod with whole GPUs, or a pod for each slice or shared card."""
    nodes = {name: _read(evaluator, pods) for name, pods in ends.items()}
    cards = [card for node in nodes.values() for card in node.cards.values()]
    usual = {speed: typical([value for card in cards if (value := getattr(card, speed.field))]) for speed in SPEEDS}
    checks = []
    for name, node in nodes.items():
        for check in _checks(evaluator, [name], node, usual):
            checks.append(check)
            if check.status == "failed":
                break
    return checks


def _read(evaluator: PoolEvaluator, pods: Sequence[EndedProbe]) -> _Node:
    node, plan = _Node({}, []), evaluator.plan
    expected = plan.gpus_per_node if plan.division == "whole" and not evaluator.simulated else 1
    for number, pod in enumerate(pods):
        result = pod.read(GpuResult)
        if isinstance(result, str):
            node.problems.append(result)
        elif result.cpu and not evaluator.simulated:
            node.problems.append(RAN_ON_CPU)
        elif len(result.gpus) != expected:
            node.problems.append(f"the probe reported on {len(result.gpus)} GPUs, not {expected}")
        else:
            node.memlock = result.memlock
            for index, card in enumerate(result.gpus):
                title = f"{'slice' if plan.division == 'slices' else 'GPU'} {number + index}"
                if isinstance(card, Failure):
                    node.problems.append(f"{title}: {card.error}")
                elif card.visible != expected:
                    node.problems.append(f"CUDA sees {card.visible} GPUs, not {expected}")
                else:
                    node.cards[f"{title} ({card.uuid})" if card.uuid else title] = card
    return node


def _checks(
    evaluator: PoolEvaluator, name: list[str], node: _Node, usual: Mapping[Speed, float | None]
) -> Iterator[Check]:
    plan, cards = evaluator.plan, node.cards
    yield evaluator.verdict("gpu-probe", name, list(dict.fromkeys(node.problems)))
    if evaluator.simulated or not plan.gpu:
        yield evaluator.skipped(
            "gpu-model", name, None if evaluator.simulated else "the catalog does not have this model"
        )
    else:
        model, whole = GPUS[plan.gpu], plan.division == "whole"
        others = (title for title, card in cards.items() if not is_model(model, card.name, card.mib if whole else None))
        found = [f"{title} is {cards[title].name} with {cards[title].mib} MiB, not {model.title}" for title in others]
        yield evaluator.verdict("gpu-model", name, found)
    wrong = [f"{title} got {card.wrong} elements of a product wrong" for title, card in cards.items() if card.wrong]
    unsteady = [f"{title} gave two results for one product" for title, card in cards.items() if card.changed]
    yield evaluator.verdict("matmul", name, wrong or unsteady)
    reached = len({card.uuid for card in cards.values()})
    if plan.division == "shares" and not evaluator.simulated and reached < plan.gpus_per_node:
        yield evaluator.skipped("matmul", name, f"the probes' shares were of {reached} of {plan.gpus_per_node} cards")

    slowest = {}
    for speed in SPEEDS:
        figures = [(value, title) for title, card in cards.items() if (value := getattr(card, speed.field))]
        if figures:
            value, title = slowest[speed] = min(figures)
            yield evaluator.against_floor(
                speed.check, name, value, getattr(plan.floors, speed.floor), speed.unit, title
            )
        elif evaluator.simulated:
            yield evaluator.skipped(speed.check, name)
        else:
            yield evaluator.verdict(speed.check, name, ["the probe did not measure it"])
    if plan.division == "whole" and any(usual.values()):
        behind = [
            f"{title} reaches {value:g} {speed.unit} in {speed.check}, and its pool {typically:g}"
            for speed, (value, title) in slowest.items()
            if (typically := usual[speed])
            and value < typically * (SIMULATED_SHARE if evaluator.simulated else speed.share)
        ]
        yield evaluator.verdict("outlier", name, behind)
    if plan.fabric:
        limited = [f"a container may lock only {node.memlock} bytes; RDMA needs LimitMEMLOCK=infinity on containerd"]
        limited = limited if node.memlock is not None else []
        witnessed = evaluator.real_containers or not evaluator.simulated
        yield (
            evaluator.verdict("locked-memory", name, limited) if witnessed else evaluator.skipped("locked-memory", name)
        )
