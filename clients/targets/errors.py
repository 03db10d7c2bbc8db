"""The errors that a target raises."""


class TargetError(Exception):
    """Something could not be observed. It never means that the thing is absent."""


class TransportError(TargetError):
    """The target itself could not be used, for example because the connection was lost."""


class TimedOut(TargetError):
    """A command or a request did not finish by its deadline."""


class ProbeError(TargetError):
    """The client cannot use the answer that it got."""

    def __init__(self, message: str, *, expected: str = "", observed: str = "") -> None:
        super().__init__(message)
        self.expected = expected
        self.observed = observed


class Unreachable(ProbeError):
    """Nothing answered at that address."""


class Unsupported(ProbeError):
    """The product keeps something in a form that the client does not know. That is no defect."""


class Cancelled(BaseException):
    """The step lost its access to the target. A check's `except Exception` cannot catch this."""
