"""The skill scenarios, `listed` and `body`, and their checks."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ....clients.hosts import Host
from ....clients.hosts.skills import Skill
from ....clients.wire import deferred_tools
from ....engine import Context, Onboarding, Scenario, Suite, Tier, check
from ..delivery import Loss, holds, loss_of
from ..drivers import base_of
from ..findings import Finding, listed, report
from ..model import model_tier
from ..turns import STEP_TIMEOUT, block_if_withheld, fail_by_models_choice
from .listing import flaws_of
from .turns import SKILLS_KEY, SkillTurn, run_case, run_turn, skills_are_named, turn_completed

TABLE = "Skills"
_FIRST_SENTENCE = re.compile(r".*?(?:[.!?](?=\s|$)|[\u3002\uff01\uff1f]|$)")


def _not_listed(turn: SkillTurn) -> Iterator[Finding]:
    causes: defaultdict[str, list[str]] = defaultdict(list)
    names = [skill.name for skill in turn.fixture.skills]
    for skill in turn.fixture.skills:
        if skill.is_for_model and not turn.listing.name_of(skill):
            logs = turn.output.logs.splitlines() if turn.output else []
            logged = [f"It logged: {line.strip()[-200:]}." for line in logs if skill.folder in line]
            unknown = "It gave no reason. It may limit the list, or obey a field of the header."
            causes[" ".join(flaws_of(skill)) or next(iter(logged), unknown)].append(skill.name)
        elif names.count(skill.name) > 1:
            text = (
                f"Two skills are called `{skill.name}`, so the model can get only one. Rename one."
            )
            yield Finding(text, breaks=True)
    for cause, own in causes.items():
        yield Finding(f"The host did not list {listed(own)}. {cause}", breaks=True)


def _for_users_only(turn: SkillTurn) -> Iterator[Finding]:
    skills = [skill for skill in turn.fixture.skills if not skill.is_for_model]
    if shown := [skill.name for skill in skills if turn.listing.name_of(skill)]:
        yield Finding(f"The host ignores `disable-model-invocation`, and lists {listed(shown)}.")
    if hidden := [skill.name for skill in skills if not turn.listing.name_of(skill)]:
        yield Finding(f"As `disable-model-invocation` asks, the host hides {listed(hidden)}.")


def _require_listed(ctx: Context, turn: SkillTurn) -> list[Skill]:
    """Return the skills that the model was told of, of which there must be one."""
    if skills := [skill for skill in turn.fixture.skills if turn.listing.name_of(skill)]:
        return skills
    report(ctx, _not_listed(turn), "skills")
    reason = "Each skill has `disable-model-invocation`, so the host hides it from the model."
    ctx.block(reason, "Name a skill that a model may use.", code="not-for-the-model")


@check("hosts.skill.listed", timeout=STEP_TIMEOUT, boundaries=["host", "wire"])
def skill_listed(ctx: Context) -> None:
    """The first request lists each skill. A warning names any setting that the host needs."""
    turn = ctx.shared(SkillTurn)
    report(ctx, [*_not_listed(turn), *_for_users_only(turn)], "skills")
    if not (adjustments := (fixture := turn.fixture).host.skill_adjustments):
        return
    stock, control = run_turn(ctx, fixture, stock=True), fixture.control
    loader = fixture.loading(control, turn.listing).name
    if not (stock.wire.main and stock.listing.name_of(control)):
        loss = "is told of no skill"
    elif not holds(stock.listing.entry_of(control), control.description):
        loss = "gets each skill's name, but no description"
    elif not deferred_tools.call_to(stock.wire.prompts[0], loader, {}):
        loss = f"is told of the skills, but is not offered `{loader}`, which loads them"
    else:
        return
    ctx.warn(f"With the host's default settings, the model {loss}. Users need {adjustments}.")


@check("hosts.skill.description", read_only=True, boundaries=["wire"])
def description_listed(ctx: Context) -> None:
    """Each skill's description is listed, or at least its first sentence or its first half."""
    turn = ctx.shared(SkillTurn)
    report(ctx, _description_findings(turn, _require_listed(ctx, turn)), "descriptions")


def _description_findings(turn: SkillTurn, skills: list[Skill]) -> Iterator[Finding]:
    cuts: defaultdict[bool, dict[str, Loss]] = defaultdict(dict)
    for skill in skills:
        if not skill.description:
            yield Finding(f"`{skill.name}` has no description to choose it by. Add one.")
        elif loss := loss_of(skill.description, turn.listing.entry_of(skill)):
            sentence = _FIRST_SENTENCE.match(skill.description)
            has_sentence = loss.head >= len(sentence[0].rstrip(".") if sentence else "")
            cuts[not has_sentence and loss.head < len(skill.description) / 2][skill.name] = loss
    for breaks, losses in cuts.items():
        if lost := [name for name, loss in losses.items() if loss.is_total]:
            yield Finding(
                f"The host listed {listed(lost)} without its description. Its list may be too "
                "long, or a skill of its own may have that name.",
                breaks=True,
            )
        if cut := [name for name, loss in losses.items() if not loss.is_total]:
            loss, where = losses[cut[0]], " within its first sentence" * breaks
            yield Finding(
                f"The host cut the description of {listed(cut)}{where}. Of `{cut[0]}`, {loss}, "
                f'ending in "{loss.sent[: loss.head].strip()[-60:]}". Say when to use the skill in '
                f"a first sentence of up to {loss.head} characters.",
                breaks,
            )


@check("hosts.skill.body", read_only=True, boundaries=["wire"])
def body_arrived(ctx: Context) -> None:
    """When the model asks for a skill, its whole body reaches the model."""
    turn = ctx.shared(SkillTurn)
    skills, control = _require_listed(ctx, turn), turn.fixture.control
    told = "\n".join(turn.results_for(control))
    if not (turn.has_real_model or holds(told, control.body)):
        said = " ".join(told.split())[:200] or "it offered no tool for that"
        reason = f"The host could not load seatrial's own control skill ({said})."
        remedy = turn.fixture.host.skill_remedy or "See the host's logs in the evidence."
        ctx.block(reason, remedy, code="no-skill-tool")
    if not turn.has_real_model and any(skill not in turn.fixture.asked for skill in skills):
        reason = "The host ended the turn before the model had asked for every skill."
        ctx.block(reason, "Test fewer skills at a time.", code="too-many-skills")
    if turn.has_real_model:
        skills = [skill for skill in skills if skill.is_for_model]
        if skipped := [skill.name for skill in skills if not turn.results_for(skill)]:
            block_if_withheld(ctx, turn, f"it never loaded {listed(skipped)}")
            fail_by_models_choice(ctx, turn, f"not to load {listed(skipped)}")
    findings = [finding for skill in skills for finding in _body_findings(turn, skill)]
    report(ctx, [*_not_listed(turn), *findings], "skills")


def _body_findings(turn: SkillTurn, skill: Skill) -> Iterator[Finding]:
    received = "\n".join(turn.results_for(skill))
    if not skill.body:
        yield Finding(f"`{skill.name}` has no body below its header. Write one.", breaks=True)
    elif not (loss := loss_of(skill.body, received)):
        return
    elif loss.is_total:
        told = " ".join(received.split())[:200].rstrip(".") or "nothing"
        text = f"The body of `{skill.name}` did not reach the model, which was told: {told}."
        yield Finding(" ".join([text, *flaws_of(skill)]), breaks=True)
    elif loss.is_cut:
        advice = "Move details into other files, and refer to them."
        yield Finding(f"The host cut the body of `{skill.name}`: {loss}. {advice}", breaks=True)
    else:  # hosts fill in their own placeholders
        yield Finding(f"The body of `{skill.name}` arrived, but {loss}.")


SUITES = {
    case: Suite(f"suite.hosts.skill.{case}", checks, description=about, family="hosts")
    for case, about, checks in (
        (
            "listed",
            "Each skill is listed with its description.",
            [skill_listed, description_listed],
        ),
        ("body", "Each skill's body reaches the model.", [body_arrived]),
    )
}
_PROFILE = Onboarding(
    "skill",
    description="A private profile with the skills.",
    axes={"mode": "skill"},
    requirements=[skills_are_named],
    actions=[run_case, turn_completed],
    on_reuse=[run_case],
)


def scenarios_of(host: type[Host]) -> list[Scenario]:
    """Make a host's skill scenarios. Only `body` uses a real model."""
    return [
        Scenario(f"{host.name}__skill__{case}", f"{host.title}: {suite.description}")
        .base(base_of(host))
        .onboarding(_PROFILE)
        .suites(suite)
        .axes(case=case)
        .tier(model_tier if case == "body" else Tier.WIRING)
        .cell(TABLE, host.title, case)
        .only_with(SKILLS_KEY)
        for case, suite in SUITES.items()
        if host.skills_path
    ]
