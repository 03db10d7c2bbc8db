"""Refuses JSON or YAML that is small on disk and would be huge in memory, before it is parsed."""

_FEW = 200_000
_MOST_COLLECTIONS, _MOST_ITEMS = 3_000_000, 10_000_000

TOO_DENSE = "it holds too many values, listed or nested, for its size"


def is_too_dense(text: str) -> bool:
    """What seatrial writes has a list or a map in every 40 characters at most."""
    if len(text) <= _FEW:
        return False
    if text.count("{") + text.count("[") > min(_FEW + len(text) // 16, _MOST_COLLECTIONS):
        return True
    return text.count(",") > min(_FEW + len(text) // 6, _MOST_ITEMS)
