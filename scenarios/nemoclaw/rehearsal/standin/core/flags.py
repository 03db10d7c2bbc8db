"""Command-line parsing, without the start-up cost of argparse."""

from .process import Exit


class Flags:
    """Parsed arguments.

    `known` lists the flags, as in `"--yes,-y --name="`. Commas join the spellings of a flag, which
    is looked up by the first one, and `=` marks a flag that takes a value. An unknown flag, or more
    than `words` positional arguments, exits 2 with `error`.
    """

    def __init__(self, args: list[str], known: str, error: str, words: int = 0) -> None:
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
                raise Exit(error.format(arg), 2)
            if spec.endswith("=") and not equals:
                value = next(rest, None)
            if value is None:
                raise Exit(f"error: a value is required for '{name}'", 2)
            self._values.setdefault(spec.rstrip("=").split(",")[0], []).append(value)

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def all(self, name: str) -> list[str]:
        """Every value of a repeated flag."""
        return self._values.get(name, [])

    def get(self, name: str, default: str = "") -> str:
        """The last value of a flag."""
        return self._values.get(name, [default])[-1]

    def number(self, name: str, default: int) -> int:
        """The last value of a flag, which must be a whole number."""
        value = self.get(name, str(default))
        if not value.isdecimal():
            raise Exit(f"error: invalid value '{value}' for '{name}'", 2)
        return int(value)


def split_command(args: list[str]) -> tuple[list[str], list[str]]:
    """The arguments before `--`, and the command after it."""
    end = args.index("--") if "--" in args else len(args)
    return args[:end], args[end + 1 :]
