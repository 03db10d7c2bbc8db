"""Markdown for the generated pages."""

import re


def code(*words):
    return ", ".join(f"`{word}`" for word in words)


def plain(text):
    """Text from a message or a description, with the characters of Markdown escaped."""
    parts = re.split(r"(`[^`]*`)", " ".join(text.split()))
    parts[::2] = [re.sub(r"[*<]", r"\\\g<0>", part) for part in parts[::2]]
    return "".join(parts)


def table(headings, rows):
    lines = [headings, *([" ".join(cell.split()) for cell in row] for row in rows)]
    head, *body = (f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |" for line in lines)
    return "\n".join([head, "|---" * len(headings) + "|", *body])


def bullets(items):
    return "\n".join(f"- {item}" for item in items)


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
