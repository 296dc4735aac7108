"""Writes output to a standard stream, and to the file that `--output` or `--error` names."""

from __future__ import annotations

import os
import sys
import threading
from pathlib import Path
from typing import BinaryIO


class Output:
    """Threads may share it. Files are appended to, so a restart after preemption loses nothing."""

    def __init__(self) -> None:
        self._files: dict[Path, BinaryIO | None] = {}
        self._lock = threading.Lock()

    def write(self, stream: int, data: bytes, file: Path | None = None) -> None:
        with self._lock:
            if file:
                self._save(file, data)
            while data:
                data = data[os.write(stream, data) :]

    def _save(self, file: Path, data: bytes) -> None:
        try:
            if file not in self._files:
                file.parent.mkdir(parents=True, exist_ok=True)
                self._files[file] = file.open("ab")
            if opened := self._files[file]:
                opened.write(data)
                opened.flush()
        except OSError as error:  # the log still has the output, so a full disk need not end the job
            self._files[file] = None
            print(f"gpuyard: {file} cannot be written: {error.strerror}.", file=sys.stderr, flush=True)
