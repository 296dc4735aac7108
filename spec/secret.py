"""Recognizes secrets in a stack file, and validates the values that it holds encrypted."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import PlainValidator, SecretStr

from gpuyard.spec.base import refuse
from gpuyard.spec.findings import Finding

_SECRET_NAME = re.compile(
    r"(password|passwd|passphrase|token|secret|credentials?|(api|secret|access|private|license|routing|service)key)$"
)
# A private key; an address with a password; a Slack webhook; tokens of GitHub, GitLab, Hugging Face, NGC and Slack;
# an Authorization header.
_SECRET_TEXT = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY|://[^\s/:@]*:(?![$<{%])[^\s/@]+@|hooks\.slack\.com/services/T\w+/B"
    r"|\b(gh[pousr]_|github_pat_|glpat-|hf_(?=[A-Za-z]{30})|nvapi-|xox[abp]-)[\w-]{20}"
    r"|(?i:authorization[\"']? *[:=] *[\"']?(bearer|basic|token|apikey) +[\w.~+/-]{6})"
)


def names_a_secret(key: str) -> bool:
    """Whether the name of a key or a variable suggests a secret, as `adminPassword` and HF_TOKEN do."""
    return bool(_SECRET_NAME.search(re.sub(r"[\W_]", "", key.lower())))


def holds_a_secret(text: str) -> bool:
    """Whether the text looks like a secret, such as a private key or a token, whatever its key is called."""
    return bool(_SECRET_TEXT.search(text))


def is_confidential(keys: Sequence[str | int], value: Any) -> bool:
    """Whether the value at `keys` may be a secret, so that no finding may quote it."""
    if any(key in ("receivers", "pullSecrets", "pull_secrets") for key in keys) or holds_a_secret(str(value)):
        return True
    return any(names_a_secret(word) for key in keys[-1:] for word in re.split(r"[\s:=]", str(key))[:1])


def secret(rule: str, pattern: str, noun: str) -> PlainValidator:
    """A validator that accepts a decrypted value matching `pattern`, or `{secure: ...}`. Its errors quote neither."""

    def validate(value: Any) -> SecretStr:
        if isinstance(value, Mapping) and list(value) == ["secure"]:
            return SecretStr(str(value["secure"]))
        text = value.get_secret_value() if isinstance(value, SecretStr) else value
        if not isinstance(text, str) or not re.fullmatch(pattern, text.strip()):
            refuse(rule, f"This is not {noun}.", "Set it again with `pulumi config set --secret --path`.")
        return SecretStr(text.strip())

    return PlainValidator(validate, json_schema_input_type=str | dict[Literal["secure"], str])


def in_clear(path: str) -> Finding:
    """The finding for a secret that is not encrypted in the stack file."""
    fix = f"Run `pulumi config set --secret --path 'gpuyard:cluster.{path}'`. If the file was shared, revoke it."
    return Finding("secret-in-clear", "error", path, "This is a secret, but the file holds it in clear text.", fix)
