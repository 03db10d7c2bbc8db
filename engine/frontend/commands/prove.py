"""`prove`: chooses the target on which a request's faults are run."""

from collections.abc import Sequence

from ...authoring.plan import Plan
from ...errors import UsageError
from ...planning.selection import without_unset
from ...planning.sharding import Shard
from ...proof.prover import Proof, Prover
from ...proof.trial import Trial
from ..request import Request

__all__ = ["Proof", "Trial", "make_prover"]


def make_prover(request: Request, only: Sequence[str]) -> Prover:
    """For the selected scenarios, or for `only` these faults. By default it uses the rehearsal."""
    shard = Shard.parse(request.shard) if request.shard else None
    request = request.with_options(ignore_known=True, shard=None)
    entries = request.entries(all_by_default=True)
    if not only:
        entries = without_unset(
            request.catalog, entries, request.selection, request.settings.values
        )
    if not request.targets:
        rehearsed = not only and any(entry.can_be_rehearsed for entry in entries)
        usual = "rehearsal" if rehearsed else request.with_options(faults=only).target.name
        request = request.with_options(targets=[usual])
    if request.target.folder:
        raise UsageError("Each fault needs a new rehearsal. Give --target rehearsal, or none.")
    return Prover(request.catalog, entries, request.run_options(Plan(())), only, shard)
