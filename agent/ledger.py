"""One month's usage, as the agent stores it and `gpuyard usage` reads it. Times are Unix times, and months are UTC's.

Later versions read these records too, so a new field needs a default.
"""

import base64
import gzip
import json
import zlib
from dataclasses import field, replace
from datetime import UTC, datetime

from gpuyard.kube.client import Json
from gpuyard.spec.names import AGENT
from gpuyard.validation.records import Record

MONTHS_KEPT = 14
"""The present month and the 13 before it."""
LEDGERS = f"/api/v1/namespaces/{AGENT}/configmaps"
LEDGER_LABEL = "gpuyard.io/usage"
TEAM_COPY = "gpuyard-usage"
"""The ConfigMap in a team's namespace that holds that team's part of each month."""
NOBODY = ""
"""Stands for a team in the rows of what no team held."""
_GAPS_KEPT = 50


def ledger_name(month: str) -> str:
    """The name of a month's ConfigMap in the agent's namespace."""
    return f"usage-{month}"


def month_of(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m")


def months_later(month: str, count: int) -> str:
    year, index = divmod(int(month[:4]) * 12 + int(month[5:]) - 1 + count, 12)
    return f"{year:04}-{index + 1:02}"


def start_of(month: str) -> int:
    return int(datetime(int(month[:4]), int(month[5:]), 1, tzinfo=UTC).timestamp())


def end_of(month: str) -> int:
    return start_of(months_later(month, 1))


class Row(Record):
    """What one team held of one pool, in seconds of a GPU or of a node."""

    gpus: float = 0
    measured: float = 0
    """The part of `gpus` whose use is known."""
    busy: float = 0
    """The part of `measured` in which the GPUs worked."""
    nodes: float = 0
    priced: float = 0
    """The part of `nodes` that had a price."""
    usd: float = 0
    """The cost of `priced`, at the prices of the time."""

    def add(self, other: "Row", times: float = 1) -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value * times)


Rows = dict[str, dict[str, Row]]
"""By team and then by pool."""


class Month(Record):
    """The sums and the time that they cover. Both are stored in one write, so that no second can count twice."""

    month: str
    until: int
    """Each second before this is either in the sums or in a gap."""
    recorded: int = 0
    """The number of seconds that are in the sums."""
    gaps: list[list[int]] = field(default_factory=list)
    """The start and end of the longest gaps, in order."""
    rows: Rows = field(default_factory=dict)

    def add(self, start: int, end: int, each_second: Rows) -> None:
        """Counts the part of that time which is in the month and after `until`."""
        start, end = max(start, self.until), min(end, end_of(self.month))
        if end <= start:
            return
        if start > self.until:
            by_length = sorted([*self.gaps, [self.until, start]], key=lambda gap: gap[0] - gap[1])
            self.gaps = sorted(by_length[:_GAPS_KEPT])
        self.until, self.recorded = end, self.recorded + end - start
        for team, pools in each_second.items():
            for pool, row in pools.items():
                self.rows.setdefault(team, {}).setdefault(pool, Row()).add(row, end - start)

    def of_team(self, team: str) -> "Month":
        return replace(self, rows={team: self.rows[team]} if team in self.rows else {})

    def encoded(self) -> str:
        """The month as a value of a ConfigMap's `binaryData`. Uncompressed, 10,000 rows would not fit."""
        data = json.loads(self.to_json(), parse_float=lambda text: round(float(text), 6))
        return base64.b64encode(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)).decode()


def stored_month(config_map: Json, month: str) -> Month | None:
    """The month in a ledger or in a team's copy, if it is there. Raises ValueError if it is damaged."""
    if (value := (config_map.get("binaryData") or {}).get(month)) is None:
        return None
    try:
        return Month.from_json(gzip.decompress(base64.b64decode(value)))
    except (EOFError, OSError, ValueError, zlib.error) as error:
        where = "/".join(config_map["metadata"][key] for key in ("namespace", "name"))
        raise ValueError(f"The record of {month} in the ConfigMap {where} is damaged: {error}") from None
