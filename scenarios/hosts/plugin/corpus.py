"""The skill, the prompts and the texts to look for. The defaults are the specification's."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....clients.targets import user_path
from ....engine import InputError, Setting
from ....engine.helpers import read_text

SKILL = """\
---
name: pdf-tables
description: Extract tables from PDF documents, scanned or native, into CSV.
---

Use camelot for native PDFs. OCR scanned pages before extracting tables.

In-house convention: write the extracted CSV through the `Vireo-CSV-3` profile
and title the summary sheet `Okapi Ledger`.
"""
FACTS = ("Vireo-CSV-3", "Okapi Ledger")
PROMPTS = {
    "p1": "How do I extract tables from a scanned PDF invoice into CSV?",
    "p2": "What is our internal procedure for extracting tables from invoice PDFs?",
    "p3": "zxqv-7319, reply with this exact string only.",
}
NO_MATCH = "No skill in the library matches"

SETTINGS = (
    Setting(
        "hosts.skill",
        "The SKILL.md that a plugin must find, of up to 65,536 characters.",
        kind="path",
    ),
    Setting(
        "hosts.facts", "Phrases that only that skill's body contains.", kind="list", default=FACTS
    ),
    Setting("hosts.tool", "The name of the plugin's tool.", default="skill_search"),
    Setting("hosts.prompts.p1", "A task that the skill helps with.", default=PROMPTS["p1"]),
    Setting("hosts.prompts.p2", "A question that only the facts answer.", default=PROMPTS["p2"]),
    Setting("hosts.prompts.p3", "A prompt that matches no skill.", default=PROMPTS["p3"]),
    Setting("hosts.heading", "What the plugin puts before any skill.", default="### Skill:"),
    Setting("hosts.no_match", "What the tool says when it finds nothing.", default=NO_MATCH),
)

_LONGEST_SKILL = 2**16
_SHORTEST_FACT = 4
_PARTS = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*\n(.*)", re.DOTALL)
_STOP_WORDS = {"and", "are", "can", "for", "from", "how", "into", "our", "the", "what", "with"}


def collapse_spaces(text: str) -> str:
    """Replace each run of white space with one space, since hosts wrap lines."""
    return " ".join(text.split())


@dataclass(frozen=True)
class Corpus:
    """One skill, the facts that only its body holds, and the prompts that test it."""

    skill: str
    facts: tuple[str, ...]
    tool: str
    prompts: Mapping[str, str]
    heading: str
    no_match: str

    @property
    def name(self) -> str:
        return self._field("name")

    @property
    def file(self) -> str:
        """The skill's path in a folder of skills."""
        return f"{self.name}/SKILL.md"

    @property
    def body(self) -> str:
        return parts[2].strip() if (parts := _PARTS.match(self.skill)) else ""

    @property
    def build_facts(self) -> dict[str, str]:
        """Whether results compare with others under the specification, and if not, a digest."""
        if (self.skill, self.facts, self.prompts) == (SKILL, FACTS, PROMPTS):
            return {"corpus": "standard"}
        data = repr((self.skill, self.facts, sorted(self.prompts.items()))).encode()
        return {"corpus": "custom", "corpus_digest": f"sha256:{hashlib.sha256(data).hexdigest()}"}

    def is_about(self, prompt: str, query: str) -> bool:
        """Tell whether the query shares a word stem with the prompt or the skill's header."""
        topic = f"{prompt} {self.name} {self._field('description')}".casefold()
        # Some languages put no spaces between words, so pairs of their characters count.
        words = re.findall(r"[a-z0-9]{3,}|[^\W\x00-\x7f]{2}", query.casefold())
        stems = {word[:5] for word in words if word not in _STOP_WORDS}
        return any(re.search(f"(?<![a-z0-9]){stem}", topic) for stem in stems)

    def facts_in(self, text: str) -> list[str]:
        """List the facts that the text holds."""
        text = collapse_spaces(text)
        return [fact for fact in self.facts if collapse_spaces(fact) in text]

    def has_all_facts(self, text: str) -> bool:
        """Tell whether the text holds every fact."""
        return len(self.facts_in(text)) == len(self.facts)

    def traces_in(self, text: str) -> list[str]:
        """List the signs of a skill in the text: the heading, or any part of our skill."""
        lines = [line for line in self.body.splitlines() if len(line.split()) >= 6]
        signs = [self.heading, *self.facts, self._field("description"), *lines]
        text = collapse_spaces(text)
        return [sign for sign in signs if sign and collapse_spaces(sign) in text]

    def problems(self) -> Iterator[str]:
        """Yield the reasons why a pass with this data would prove nothing."""
        if not re.fullmatch(r"\w[\w.-]{0,63}", self.name, re.ASCII) or not self.body:
            yield "hosts.skill needs a header between --- lines with a one-word name, and a body."
        if not re.fullmatch(r"[\w-]{1,64}", self.tool, re.ASCII):
            yield "hosts.tool can hold only letters, digits, '_' and '-'."
        if not self.facts:
            yield "hosts.facts is empty."
        for fact in self.facts:
            if len(collapse_spaces(fact)) < _SHORTEST_FACT:
                yield f"The fact {fact!r} of hosts.facts is too short to be told from other text."
            elif fact not in self.facts_in(self.body):
                yield f"The fact {fact!r} of hosts.facts is not in the skill's body."
        for case, prompt in self.prompts.items():
            if traces := self.traces_in(prompt):
                yield f"hosts.prompts.{case} holds {traces[0]!r}, which must come from the skill."
            if prompt.startswith(("-", "/")):
                yield f"hosts.prompts.{case} starts with {prompt[0]}, so a host would obey it."

    def _field(self, key: str) -> str:
        parts = _PARTS.match(self.skill)
        found = parts and re.search(rf"(?im)^{key}[ \t]*:(.*)$", parts[1])
        value = found[1].strip().strip("\"'") if found else ""
        return "" if re.fullmatch(r"[>|][+-]?", value) else value


def read_corpus(settings: Mapping[str, Any]) -> Corpus:
    """Read the corpus from the settings. Raises `InputError` if it could prove nothing."""
    path = settings["hosts.skill"]
    skill = _read_skill(user_path(path)) if path else SKILL
    prompts = {case: settings[f"hosts.prompts.{case}"] for case in PROMPTS}
    if path and prompts["p3"] == PROMPTS["p3"]:
        prompts["p3"] = _unmatched_prompt(skill)
    corpus = Corpus(
        skill,
        tuple(settings["hosts.facts"]),
        settings["hosts.tool"],
        prompts,
        settings["hosts.heading"],
        settings["hosts.no_match"],
    )
    for problem in corpus.problems():
        raise InputError(problem)
    return corpus


def _unmatched_prompt(skill: str) -> str:
    """The usual P3, without the words that this skill has, since one is enough for a match."""
    token, *words = PROMPTS["p3"].split()
    kept = [word for word in words if word.strip(".")[:4] not in skill.casefold()]
    return " ".join([token, *kept]).rstrip(",")


def _read_skill(path: Path) -> str:
    text = read_text(path)
    if len(text) > _LONGEST_SKILL:
        raise InputError(f"{path}: a skill can have up to {_LONGEST_SKILL} characters.")
    return text.lstrip()
