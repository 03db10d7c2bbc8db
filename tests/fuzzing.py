"""Awkward text and data, drawn from a seeded `random.Random`."""

AWKWARD = [
    *("", " ", "no", "Null", "~", "y", "1", "1e3", "0x1f", "1_000", "12:30", "2026-01-02", ".inf"),
    *("-", "- a", "a: b", "a #b", "*x", "&x", "!x", "|", ">", "'", '"', "\\", "[", "{", ",", "<<"),
    *("\n", "\t", "\x00", "\x7f", "\x85", "\u2028", "\ufeff", "é", "🙂", "word", "kind", "a, b"),
]


def any_text(dice):
    return "".join(dice.choices(AWKWARD, k=dice.choice([1, 1, 2, 3])))


def any_data(dice, depth=0):
    match dice.randrange(4 if depth < 4 else 2):
        case 0:
            return any_text(dice)
        case 1:
            return dice.choice([None, True, False, 0, -3, 0.5, 1e-7, 1e22])
        case 2:
            return [any_data(dice, depth + 1) for _ in range(dice.randrange(4))]
    return {any_text(dice): any_data(dice, depth + 1) for _ in range(dice.randrange(4))}


def spoiled(dice, value):
    """With one value somewhere replaced or removed."""
    if not (isinstance(value, dict | list) and value) or dice.random() < 0.1:
        return any_data(dice, 3)
    copy = value.copy()
    key = dice.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if dice.random() < 0.15:
        del copy[key]
    else:
        copy[key] = spoiled(dice, copy[key])
    return copy
