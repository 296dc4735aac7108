"""Reads unquoted YAML values as Pulumi does. PyYAML would differ on `no`, `1e3`, `089`, `1:30` and dates."""

import re
from contextlib import suppress
from datetime import date

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|0[oO]?[0-7]{1,22}|0|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_DATE = re.compile(r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})([Tt ][0-9]{1,2}:[0-9]{1,2}:[0-9]{1,2}\S*)?")


def read_plain(text: str) -> Scalar:
    """The value of an unquoted scalar. Raises `ValueError` for infinity and NaN, which Pulumi cannot hold."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    if _NOT_FINITE.fullmatch(text):
        raise ValueError(f"Pulumi cannot hold the number {text}.")
    digits = text.replace("_", "")
    if _INTEGER.fullmatch(digits):
        return int(digits, 8 if re.fullmatch(r"[-+]?0[0-7]+", digits) else 0)
    if _FLOAT.fullmatch(digits) and abs(number := float(digits)) != float("inf"):
        # The program gets JSON, which writes 1.0 as 1.
        return int(number) if number.is_integer() and abs(number) < 1e21 else number
    return text


def is_date(text: str) -> bool:
    """Whether Pulumi takes unquoted text for a date.

    It then passes 2026-01-02 on as `2026-01-02 00:00:00 +0000 UTC`.
    """
    if match := _DATE.fullmatch(text):
        with suppress(ValueError):
            return bool(date(*map(int, match.groups()[:3])))
    return False


def as_text(value: Scalar) -> str:
    """A scalar as text, with booleans in lower case as YAML writes them."""
    return str(value).lower() if isinstance(value, bool) else str(value)
