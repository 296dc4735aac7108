"""The error that the sandbox's commands report to the user."""


class SandboxError(Exception):
    """A failure that the user can act on. Its message is shown in place of a traceback."""
