"""Command-line parsing, without the start-up cost of argparse."""

from .world import Exit


class Flags:
    """Parsed arguments.

    `known` lists the flags as in `"--yes,-y --name="`: commas join the spellings of one flag,
    which is then asked for by the first, and `=` marks one that takes a value. Anything else
    exits 2 with `refusal`, as do more than `words` positional arguments.
    """

    def __init__(self, args: list[str], known: str, refusal: str, words: int = 0) -> None:
        self.words: list[str] = []
        self._values: dict[str, list[str]] = {}
        specs = {name: spec for spec in known.split() for name in spec.rstrip("=").split(",")}
        rest = iter(args)
        for arg in rest:
            name, equals, value = arg.partition("=")
            spec = specs.get(name)
            if not arg.startswith("-") and len(self.words) < words:
                self.words.append(arg)
                continue
            if spec is None or (equals and not spec.endswith("=")):
                raise Exit(refusal.format(arg), 2)
            if spec.endswith("=") and not equals:
                value = next(rest, None)
            if value is None:
                raise Exit(f"error: a value is required for '{name}'", 2)
            self._values.setdefault(spec.rstrip("=").split(",")[0], []).append(value)

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def get(self, name: str, default: str = "") -> str:
        return self._values.get(name, [default])[-1]

    def number(self, name: str, default: int) -> int:
        value = self.get(name, str(default))
        if not value.isdecimal():
            raise Exit(f"error: invalid value '{value}' for '{name}'", 2)
        return int(value)
