"""Ways in which an observation can fail to come back.

TargetError
    TransportError   the target itself could not be used
    TimedOut         a command or request outlived its deadline
    ProbeError       the answer is not one that the client can read
        Unreachable  nothing answered at that address
Cancelled            the caller lost its access
"""


class TargetError(Exception):
    """Something could not be observed. It never means that the thing is absent."""


class TransportError(TargetError):
    pass


class TimedOut(TargetError):
    pass


class ProbeError(TargetError):
    def __init__(self, message: str, *, expected: str = "", observed: str = "") -> None:
        super().__init__(message)
        self.expected = expected
        self.observed = observed


class Unreachable(ProbeError):
    pass


class Cancelled(BaseException):
    """Not an `Exception`, so that a check's own `except Exception` cannot carry on past it."""
