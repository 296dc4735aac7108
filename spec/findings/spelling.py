"""Finds the valid name that a misspelt one was probably meant to be."""

import re
from collections.abc import Iterable

# The model at the start of a product's name, such as p5en, GH200 or 1g. A different model is not a typo.
_MODEL = re.compile(r"[a-z]{0,4}\d+[a-z]*")
_NUMBERS = re.compile(r"0*(\d+)")
_FEW = 3


def nearest(typed: str, valid: Iterable[str]) -> str | None:
    """The valid name that is a typo or two away from `typed`. None if there is none, or if several are as close."""
    names, text = sorted(set(valid)), typed.strip().lower()
    if len(text) > 256:
        return None
    scores = {name: score for name in names if (score := _score(text, name.lower(), len(names) <= _FEW)) is not None}
    best = [name for name, score in scores.items() if score == min(scores.values())]
    return best[0] if len(best) == 1 else None


def same_model(typed: str, valid: Iterable[str]) -> list[str]:
    """The valid names that start with the same model as `typed`, such as the sizes of an instance family."""
    model = _model(typed.strip().lower())
    return [name for name in valid if model and _model(name.lower()) == model]


def _model(text: str) -> str | None:
    return match[0] if (match := _MODEL.match(text)) else None


def _score(typed: str, name: str, among_few: bool) -> int | None:
    """How far `typed` is from `name`, where 0 is closest. None if it is not a likely misspelling."""
    if re.sub(r"[\W_]", "", typed) == re.sub(r"[\W_]", "", name):
        return 0
    other_product = _model(typed) != _model(name) or _NUMBERS.findall(typed) != _NUMBERS.findall(name)
    if other_product and not among_few:
        return None
    shorter, longer = sorted((typed, name), key=len)
    # In a short word, another first letter makes another word: `cpu` is no misspelt `gpu`.
    is_comparable = len(shorter) > 4 or (len(longer) > 2 and typed[:1] in name[:2])
    most = 2 if len(shorter) >= 8 else 1
    if is_comparable and len(longer) - len(shorter) <= most and (edits := _edit_distance(typed, name)) <= most:
        return edits
    return 3 if len(shorter) >= 4 and longer.startswith(shorter) and len(longer) <= 2 * len(shorter) else None


def _edit_distance(typed: str, name: str) -> int:
    """How many letters are missing, extra, wrong or swapped with their neighbour. difflib counts no swaps."""
    rows = [list(range(len(name) + 1))]
    for i, letter in enumerate(typed, 1):
        row = [i]
        for j, wanted in enumerate(name, 1):
            row.append(min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (letter != wanted)))
            if i > 1 and j > 1 and (letter, typed[i - 2]) == (name[j - 2], wanted):
                row[j] = min(row[j], rows[-2][j - 2] + 1)
        rows.append(row)
    return rows[-1][-1]
