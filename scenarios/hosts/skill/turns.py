"""Installs the user's skills in a new profile, and runs the case's turn."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ....clients.hosts import Host, Setup
from ....clients.hosts.skills import FILE, Skill, find_skills, install_skill
from ....clients.wire import Prompt, Tool, ToolCall, deferred_tools
from ....engine import Context, Setting, action, check, requirement
from ..drivers import block_if_unusable, create_profile
from ..findings import listed
from ..model import Model, choose_endpoint
from ..turns import STEP_TIMEOUT, Turn, require_completion, send_prompt
from .faults import as_installed
from .listing import Listing, control_skill

SKILLS_KEY = "hosts.skills"
SETTINGS = (Setting(SKILLS_KEY, "A skill's folder, or a folder of skills.", kind="path"),)
_PLAIN_PROMPT = "Say hello."
_MOST_ANSWERS = 40
"""Hosts end a turn after some 60 to 100."""


class SkillFixture:
    """The host, the model and the skills."""

    def __init__(self, ctx: Context, host: Host, skills: Sequence[Skill]) -> None:
        self.host, self.skills, self.control = host, skills, control_skill()
        self.loads_bodies = ctx.axes["case"] == "body"
        endpoint = choose_endpoint(ctx) if self.loads_bodies else None
        is_confined = ctx.disposable or ctx.is_container
        self.model = Model(ctx, endpoint, None if is_confined else self._allows)
        self.model.scripted.script = self._script
        self.asked: list[Skill] = []
        """Those that the scripted model has asked for. A host may shorten its history."""

    def loading(self, skill: Skill, listing: Listing) -> ToolCall:
        """Return the call with which this host's model gets a skill's body."""
        file = f"{self.host.path(self.host.skills_path)}/{skill.folder}/{FILE}"
        tool, arguments = self.host.load_skill(listing.name_of(skill) or skill.name, file)
        return Tool(tool).call(arguments)

    def _listing(self, prompt: Prompt) -> Listing:
        told = (message.text for message in prompt.messages if message.role in ("system", "user"))
        return Listing("\n".join(told), self.control)

    def _script(self, prompt: Prompt) -> Sequence[ToolCall]:
        """Few skills at a time, since a host may limit the results of one answer together."""
        listing, skills = self._listing(prompt), (self.control, *self.skills)
        left = [each for each in skills if listing.name_of(each) and each not in self.asked]
        batch = left[: len(skills) // _MOST_ANSWERS + 1] if self.loads_bodies else []
        self.asked += batch
        wanted = (self.loading(skill, listing) for skill in batch)
        return list(
            filter(None, (deferred_tools.call_to(prompt, c.name, c.values) for c in wanted))
        )

    def _allows(self, prompt: Prompt, call: ToolCall) -> bool:
        """A real model may load the skills under test, and do nothing else."""
        listing = self._listing(prompt)
        for skill in self.skills:
            usual, ending = self.loading(skill, listing), re.escape(f"/{skill.folder}/{FILE}")
            # A host that lists a path may write its start in another way.
            is_file = all(re.fullmatch(rf"[\w~./-]*{ending}", each.text) for each in (usual, call))
            if call.name == usual.name and (call.values == usual.values or is_file):
                return True
        return False


@dataclass(frozen=True, kw_only=True)
class SkillTurn(Turn):
    """A turn, with what it shows of the skills."""

    fixture: SkillFixture

    @cached_property
    def listing(self) -> Listing:
        """The skills that the first request lists."""
        return Listing(self.wire.first_request, self.fixture.control)

    def results_for(self, skill: Skill) -> list[str]:
        """List what the model was given when it asked for this skill."""
        usual = self.fixture.loading(skill, self.listing)
        pairs = [(deferred_tools.inner_call(call), m.text) for call, m in self.wire.results]
        exact = [text for c, text in pairs if (c.name, c.values) == (usual.name, usual.values)]
        named = [
            text for call, text in pairs if skill.name in call.text or skill.folder in call.text
        ]
        return exact or (named if self.has_real_model else [])


def run_turn(ctx: Context, fixture: SkillFixture, *, stock: bool = False) -> SkillTurn:
    """Configure the host, and send the case's prompt."""
    host, model = fixture.host.with_target(ctx.target), fixture.model
    host.configure(Setup(route=model.route, skills=True, stock=stock))
    prompt = _PLAIN_PROMPT
    if model.is_real:
        names = ", ".join(skill.name for skill in fixture.skills if skill.is_for_model)
        prompt = f"Load each of these skills, and say in one sentence what it is for: {names}."
    seen = send_prompt(ctx, host, model, "stock" if stock else "main", prompt, {})
    ctx.record_wire(seen.document())
    return SkillTurn(**vars(seen), fixture=fixture)


def _find_skills(ctx: Context) -> list[Skill]:
    if not (path := ctx.setting(SKILLS_KEY)):
        remedy = f"Name one: --set {SKILLS_KEY}=FOLDER."
        ctx.block("No skill is named.", remedy, code="no-skill")
    with block_if_unusable(ctx):
        skills = ctx.once(SKILLS_KEY, lambda: find_skills(ctx.target, path))
    digest = hashlib.sha256(repr([(each.folder, each.text) for each in skills]).encode())
    names = listed(skill.name for skill in skills).replace("`", "")
    ctx.record_build(skills=names, skills_digest=f"sha256:{digest.hexdigest()}")
    return skills


@requirement("requires.skills", timeout=300, boundaries=["skill"])
def skills_are_named(ctx: Context) -> None:
    """The settings name a folder that has a skill."""
    _find_skills(ctx)


@action(
    "hosts.skill.turn.run",
    timeout=STEP_TIMEOUT,
    boundaries=["host", "skill", "model"],
    changes="a private folder in the home, which holds the host's profile and its workspace",
    removes="that folder",
)
def run_case(ctx: Context) -> None:
    """Copy the skills into a new profile, beside a control skill of ours, and run one turn."""
    host = create_profile(ctx)
    ctx.record_build(**host.facts)
    fixture = SkillFixture(ctx, host, _find_skills(ctx))
    for skill in (fixture.control, *as_installed(fixture.skills, ctx.faults)):
        install_skill(ctx.target, skill, host.path(host.skills_path))
    ctx.share(run_turn(ctx, fixture), cite=True)


@check("hosts.skill.turn.completed", boundaries=["host", "wire"])
def turn_completed(ctx: Context) -> None:
    """The host finishes the turn, and lists the control skill, so an absence means something."""
    turn = ctx.shared(SkillTurn)
    output = require_completion(ctx, turn)
    if not turn.listing.name_of(turn.fixture.control):
        reason = "The host did not list seatrial's own control skill, so it shows nothing of yours."
        remedy = "Use the version of the host that the manual names."
        ctx.block(reason, remedy, code="no-skill-list")
    ctx.expect(output.reply, "the reply that the host printed").is_not_empty()
