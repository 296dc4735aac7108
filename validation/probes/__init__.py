"""Scripts that run in pods, on torch and the standard library. They measure, and never evaluator."""

from importlib.resources import files


def sources() -> dict[str, str]:
    """The scripts, by file name."""
    scripts = (each for each in files(__name__).iterdir() if each.name.endswith(".py") and each.name != "__init__.py")
    return {each.name: each.read_text(encoding="utf-8") for each in sorted(scripts, key=lambda each: each.name)}
