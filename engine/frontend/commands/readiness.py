"""`doctor`: what a target, or a pool of them, can run now."""

from ...authoring.plan import Plan
from ...runner.doctor import Diagnosis, diagnose
from ...workers.cancellation import Cancellation
from ..command_line import scenario_words
from ..request import Request


def diagnose_request(request: Request, stop: Cancellation) -> list[Diagnosis]:
    """Each scenario's diagnosis. In a pool it can start if one target can run it."""
    plan = request.plan(all_by_default=True)
    if request.pool[0].rehearsal and not scenario_words(request):
        plan = Plan(tuple(each for each in plan.scenarios if each.can_be_rehearsed))
    by_target = [
        diagnose(request.catalog, plan, target, request.run_settings, stop)
        for target in request.pool
    ]
    # The lists differ in length only if it was stopped.
    return [min(found, key=lambda each: len(each.unmet)) for found in zip(*by_target, strict=False)]
