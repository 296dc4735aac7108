"""Keeps each month's usage in a ConfigMap of the agent's namespace."""

import logging
from collections.abc import Iterator
from http import HTTPStatus

from gpuyard.agent import ledger
from gpuyard.agent.ledger import LEDGER_LABEL, LEDGERS, MONTHS_KEPT, Month, Rows, ledger_name, stored_month
from gpuyard.kube.client import KubeClient
from gpuyard.kube.errors import ApiError

log = logging.getLogger(__name__)


class Ledger:
    """The months that are being added to. What has not been saved when the agent ends becomes a gap."""

    def __init__(self, kube: KubeClient) -> None:
        self._kube = kube
        self._open: dict[str, Month] = {}
        self._versions: dict[str, str] = {}

    def add(self, start: int, end: int, each_second: Rows) -> None:
        for name in sorted({ledger.month_of(start), ledger.month_of(end - 1)}):
            if name not in self._open:
                self._open[name] = self._load(name)
            self._open[name].add(start, end, each_second)

    def save(self) -> Month:
        """Writes the open months, closes all but the latest, and returns that one."""
        for name in sorted(self._open):
            self._write(self._open[name])
        latest = self._open[max(self._open)]
        self._open = {latest.month: latest}
        return latest

    def before(self, month: str) -> Iterator[Month]:
        """The earlier months that are kept. Older ones are deleted: by count, so that a wrong clock cannot take all."""
        stored = self._kube.items(LEDGERS, labelSelector=LEDGER_LABEL)
        by_month = {each["metadata"]["labels"][LEDGER_LABEL]: each for each in stored}
        for age, name in enumerate(sorted((name for name in by_month if name < month), reverse=True), 1):
            if age >= MONTHS_KEPT:
                self._kube.delete(f"{LEDGERS}/{ledger_name(name)}")
                continue
            try:
                if found := stored_month(by_month[name], name):
                    yield found
            except ValueError as error:
                log.warning("usage: %s", error)

    def _load(self, name: str) -> Month:
        self._versions.pop(name, None)
        if stored := self._kube.find(f"{LEDGERS}/{ledger_name(name)}"):
            self._versions[name] = stored["metadata"]["resourceVersion"]
        return (stored and stored_month(stored, name)) or Month(month=name, until=ledger.start_of(name))

    def _write(self, month: Month) -> None:
        name = month.month
        metadata = {"name": ledger_name(name), "labels": {LEDGER_LABEL: name}}
        body = {"metadata": metadata, "binaryData": {name: month.encoded()}}
        try:
            if version := self._versions.get(name):
                body["metadata"] = metadata | {"resourceVersion": version}
                written = self._kube.request("PUT", f"{LEDGERS}/{ledger_name(name)}", body)
            else:
                written = self._kube.request("POST", LEDGERS, body)
        except ApiError as error:
            if error.status == HTTPStatus.CONFLICT:
                # Another agent has written, or a write succeeded whose answer was lost. What is stored counts.
                del self._open[name]
            elif error.status == HTTPStatus.NOT_FOUND:
                self._versions.pop(name, None)
            raise
        self._versions[name] = written["metadata"]["resourceVersion"]
