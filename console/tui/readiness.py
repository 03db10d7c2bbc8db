"""What the targets can run, as `seatrial doctor` has answered so far."""

import asyncio
from collections.abc import Sequence

from ...engine.enums import Json
from ...engine.errors import UsageError
from ...engine.frontend import Request
from ...engine.frontend.command_line import deciding_options
from ..views.plan import Readiness
from .jobs import run_for_json


class ReadinessCache:
    """Keeps each scenario's diagnosis for each set of options, until it is cleared."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, ...], dict[str, Readiness]] = {}

    def by_scenario(self, request: Request) -> dict[str, Readiness]:
        """The answers for this request's target and options."""
        return self._found.setdefault(tuple(deciding_options(request)), {})

    def of(self, request: Request) -> Readiness:
        """The answer for the request's whole selection, once every scenario has one."""
        known, diagnoses = self.by_scenario(request), list[Json]()
        for name in request.selection:
            if not isinstance(found := known.get(name), list):
                return found
            diagnoses += found
        return diagnoses

    async def ask(self, request: Request) -> None:
        """Diagnose those of the request's scenarios, given by their IDs, that have no answer."""
        known = self.by_scenario(request)
        names = [name for name in request.selection if name not in known]
        if names[1:]:  # one plan that does not compile would leave all without an answer
            known.update(await asyncio.to_thread(_plan_errors, request, names))
        if not (names := [name for name in names if name not in known]):
            return
        try:
            answer = await run_for_json(["doctor", *names, *deciding_options(request), "--json"])
        except UsageError as error:
            known.update(dict.fromkeys(names, str(error)))
        else:
            found = {item["id"]: [item] for item in answer["scenarios"]}
            known.update({name: found.get(name, "doctor left it out.") for name in names})

    def clear(self) -> None:
        """Forget every answer."""
        self._found = {}


def _plan_errors(request: Request, names: Sequence[str]) -> dict[str, str]:
    errors: dict[str, str] = {}
    for name in names:
        try:
            request.with_options(selection=[name], checks=[]).plan()
        except UsageError as error:
            errors[name] = str(error)
    return errors
