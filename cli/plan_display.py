"""A plan for a terminal, and for a pull request's comment."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gpuyard.operations.plan.document import Json
from gpuyard.spec.guardrails import HOURS_PER_MONTH

# A comment on GitHub holds 65,536 characters, for every stack together.
_MOST_MARKDOWN_ROWS = 40
_WIDTH_OF_A_PIPE = 200
_NOTES = {"losesData": "all in it is lost", "retained": "stays in AWS, with its cost", "protected": "protected"}


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = Table | str


def _dollars(amount: float | None, sign: bool = False) -> str:
    if amount is None:
        return "unknown"
    return f"{'-' if amount < 0 else '+' if sign and amount else ''}${abs(amount):,.2f}"


def _cost_cells(costs: Json, sign: bool = False) -> list[str]:
    return [
        _dollars(costs[load] and costs[load][period], sign)
        for period in ("hourly", "monthly")
        for load in ("idle", "peak")
    ]


def _device(resource: str) -> str:
    name = resource.rpartition("/")[2]
    return {"cpu": "vCPU", "gpu": "GPU", "gpu.shared": "GPU share", "dra-gpu": "GPU (DRA)"}.get(name, name)


def _pool_row(pool: Json) -> list[str]:
    low, high = pool["nodes"]["min"], pool["nodes"]["max"]
    return [
        pool["name"],
        ", ".join(pool["instanceTypes"]) or "existing",
        f"{pool['gpusPerNode']} x {pool['gpu']}" if pool["gpu"] else "",
        str(high) if low == high else f"{low} to {high}",
        ", ".join(f"{count} x {_device(resource)}" for resource, count in pool["devices"].items()),
    ]


def _cost_notes(plan: Json) -> Iterator[str]:
    prices, bases = plan["prices"], {each["priceBasis"] for each in plan["pools"] + plan["charges"]}
    if bases - {"yours", "unknown"}:
        elsewhere = f"; those of {plan['region']} may differ" if plan["region"] not in (None, prices["region"]) else ""
        yield f"On-demand prices of {prices['region']} on {prices['date']}{elsewhere}."
    if "spot ceiling" in bases:
        yield "Spot is counted at the on-demand price, which it does not exceed."
    if unpriced := plan["cost"]["unpriced"]:
        yield f"The total leaves out {', '.join(unpriced)}: the stack file's prices key takes your own."
    if by_use := plan["cost"]["byUse"]:
        yield f"What is billed by use comes on top: {', '.join(by_use)}."
    if plan["charges"]:
        yield "Traffic, requests, logs, services' buckets and teams' volumes are not counted."
    yield f"A month is {HOURS_PER_MONTH} hours."
    for period, limit in (plan["budget"] or {}).items():
        if limit and plan["cost"]["peak"]:
            yield f"The peak is {plan['cost']['peak'][period] / limit:.0%} of the {period} budget of {_dollars(limit)}."


def _charge_row(charge: Json) -> list[str]:
    name = f"{charge['name']} ({charge['what']})"
    if rate := charge["gibMonth"]:
        return [name, f"${rate:.3f} a GiB-month", *["by use"] * 4]
    return [name, charge["priceBasis"], *_cost_cells(charge)]


def _state(plan: Json) -> Iterator[Block]:
    pools, quota = plan["pools"], plan["quota"]
    yield Table("Pools", ("Pool", "Type", "GPUs a node", "Nodes", "Devices at peak"), [*map(_pool_row, pools)])
    shares = [
        [
            q["team"],
            q["pool"],
            _device(q["resource"]),
            f"{q['guaranteed']} of {q['of']}",
            "yes" if q["borrows"] else "no",
        ]
        for q in quota
    ]
    yield Table("Quota", ("Team", "Pool", "Device", "Guaranteed", "Borrows"), shares)
    rows = [[pool["name"], pool["priceBasis"], *_cost_cells(pool)] for pool in pools]
    rows += map(_charge_row, plan["charges"])
    total = [
        "Total",
        "partial" if plan["cost"]["unpriced"] and plan["cost"]["peak"] else "",
        *_cost_cells(plan["cost"]),
    ]
    yield Table("Cost", ("For", "Price", "Idle, hour", "Peak, hour", "Idle, month", "Peak, month"), [*rows, total])
    yield " ".join(_cost_notes(plan))


def _moved(each: Json) -> list[str]:
    return [
        _device(each["resource"]),
        *("none" if each[side] is None else str(each[side]) for side in ("before", "after")),
    ]


def _casualties(changes: Json) -> Table:
    """The gravest first, since a long table is cut short."""
    both = [(verb, each) for verb in ("replaced", "deleted") for each in changes[verb]]
    both.sort(key=lambda pair: (not pair[1]["protected"], not pair[1]["losesData"]))
    rows = []
    for verb, each in both:
        notes = [f"because of {', '.join(each['fields'])}"] if each["fields"] else []
        notes += [text for key, text in _NOTES.items() if each[key]]
        if each["existingId"]:
            notes.append(f"unless it is {each['existingId']}, which is then only handed over")
        rows.append([verb, each["type"].rpartition(":")[2], each["name"], "; ".join(notes)])
    return Table("Deleted or replaced", ("Is", "Kind", "Name", "Note"), rows)


def _changes(plan: Json) -> Iterator[Block]:
    from gpuyard.operations.plan.disruption import EFFECTS

    changes = plan["changes"]
    counts = ", ".join(f"{count} to {op}" for op, count in changes["resources"].items() if count)
    yield f"Resources: {counts or 'no changes'}." + ("" if changes["nodes"] else " No node is disturbed.")
    if changes["assumption"]:
        yield changes["assumption"]
    if changes["impossible"]:
        yield f"This update will fail. {changes['impossible']}"
    if protected := [each for each in changes["replaced"] + changes["deleted"] if each["protected"]]:
        yield (
            f"Pulumi will refuse this update: it destroys {len(protected)} protected "
            f"resource{'s' * (len(protected) > 1)}. If that is meant, deploy protect: false first, on its own."
        )
    nodes = [
        [n["pool"], ", ".join(n["names"]) or f"up to {n['nodes']}", str(n["gpus"]), EFFECTS[n["effect"]], n["why"]]
        for n in changes["nodes"]
    ]
    yield Table("Nodes disturbed", ("Pool", "Nodes", "GPUs", "Are", "Because"), nodes)
    yield _casualties(changes)
    cost = changes["cost"]
    if cost["before"] != {load: plan["cost"][load] for load in cost["before"]} or changes["capacity"]:
        rows = [
            ["Before", *_cost_cells(cost["before"])],
            ["After", *_cost_cells(plan["cost"])],
            ["Change", *_cost_cells(cost, sign=True)],
        ]
        yield Table("Change in cost", ("", "Idle, hour", "Peak, hour", "Idle, month", "Peak, month"), rows)
    capacity = [[each["pool"], *_moved(each)] for each in changes["capacity"]]
    yield Table("Change in capacity", ("Pool", "Device", "Before", "After"), capacity)
    quota = [[each["team"], each["pool"], *_moved(each)] for each in changes["quota"]]
    yield Table("Change in quota", ("Team", "Pool", "Device", "Before", "After"), quota)


def _filled(blocks: Iterator[Block]) -> list[Block]:
    return [block for block in blocks if isinstance(block, str) or block.rows]


def print_text(plan: Json) -> None:
    """What changes comes last, where a terminal leaves it in view."""
    from rich import box, table
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _WIDTH_OF_A_PIPE
    for block in _filled(_state(plan)) + (_filled(_changes(plan)) if plan["changes"] else []):
        if isinstance(block, Table):
            columns = (table.Column(name, overflow="fold") for name in block.header)
            grid = table.Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for row in block.rows:
                grid.add_row(*map(Text, row))
            console.print(Text(block.title, "bold"), grid, "", sep="\n")
        else:
            console.print(Text(block), end="\n\n")


def _escaped(text: str) -> str:
    """A tag's key is part of some resources' names. It must not become markup or a mention."""
    text = re.sub(r"[\\`*_\[\]<>|&~#!\r\n]", lambda match: f"&#{ord(match[0])};", text)
    return f"<code>{text}</code>" if "@" in text else text


def _markdown(block: Block) -> str:
    if isinstance(block, str):
        return _escaped(block)
    rows = list(block.rows)
    if (hidden := len(rows) - _MOST_MARKDOWN_ROWS) > 1:
        rows[_MOST_MARKDOWN_ROWS - 1 : -1] = [[f"and {hidden} more"]]
    lines = [block.header, ["---"] * len(block.header), *rows]
    return f"**{block.title}**\n\n" + "\n".join(f"| {' | '.join(map(_escaped, line))} |" for line in lines)


def markdown(plan: Json) -> str:
    """What changes comes first, and the rest is folded away."""
    state = [*map(_markdown, _filled(_state(plan)))]
    if plan["changes"]:
        summary = "<details><summary>Pools, quota and cost</summary>"
        state = [*map(_markdown, _filled(_changes(plan))), summary, *state, "</details>"]
    return "\n\n".join([f"### Plan for {plan['cluster']}", *state])
