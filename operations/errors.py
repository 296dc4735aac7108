"""The errors by which an operation tells its user what is wrong."""


class OperationError(Exception):
    """A failure that the user can act on. A command prints the message in place of a traceback, and exits 1."""


class ArgumentError(OperationError):
    """The value of one argument cannot be used. A command reports it as wrong usage of the option of that name."""

    def __init__(self, argument: str, message: str) -> None:
        super().__init__(message)
        self.argument = argument
