"""NemoClaw's model covers its commands, and its default walks cover the model."""

import json
import subprocess

import pytest

from seatrial.scenarios.nemoclaw import pack
from seatrial.scenarios.nemoclaw.exploration.excuses import EXCUSED
from seatrial.scenarios.nemoclaw.exploration.model import MODEL
from seatrial.scenarios.nemoclaw.rehearsal import stand_in
from seatrial.scenarios.nemoclaw.suites.troubleshooting.doc_parsing import commands_in_help
from support import KEY_FREE, SHARED, needs_shared

WALKS = {s for scenario in pack.scenarios for s in scenario.suite_refs if not isinstance(s, str)}


def unaccounted(help_text):
    commands = commands_in_help(help_text)
    assert "<name> rebuild" in commands
    modelled = [f"{operation.description} " for operation in MODEL.operations]
    return [
        name
        for name in commands.keys() - EXCUSED.keys() - {"<name> sessions"}  # which lists them
        if not any(words.startswith(f"nemoclaw {name} ") for words in modelled)
    ]


@needs_shared
def test_each_command_of_the_real_help_is_modelled_or_excused():
    text = json.loads((SHARED / "transcripts/nemoclaw/help.json").read_text())["stdout"]
    assert unaccounted(text) == []
    assert EXCUSED.keys() <= commands_in_help(text).keys()
    assert unaccounted(f"{text}\n    nemoclaw <name> clone   Copy it") == ["<name> clone"]


@pytest.mark.parametrize("release", ["0.0.113", "0.0.145"])
def test_each_command_of_the_stand_ins_help_is_modelled_or_excused(tmp_path, release):
    with stand_in(tmp_path, [], {}, settings={"nemoclaw.rehearsal_release": release}) as made:
        text = subprocess.check_output([made.path[0] / "nemoclaw", "--help"], text=True)
    assert unaccounted(text) == []


def test_the_default_walks_try_every_operation_and_every_disturbance():
    moves = [move for walk in WALKS for move in walk.moves]
    tested = {operation for operation in MODEL.operations if not operation.is_set_up}
    assert {move.operation.id for move in moves} == {operation.id for operation in tested}
    assert {move.disturbance for move in moves} == {None, *MODEL.disturbances}


@pytest.mark.slow
def test_a_scenario_without_a_walk_is_explored_with_the_packs_first(user):
    ran = user("explore", KEY_FREE, "--target", "rehearsal", "--seed", "5", "--steps", "6")
    assert ran.code == 0
    assert len([c for c in ran.scenario["checks"] if c["id"].startswith("explore.")]) == 6
    assert "--seed 5 --steps 6" in ran.scenario["rerun"]
    assert {"passed", "not-covered"} == {
        cell for row in ran.scenario["pairs"].values() for cell in row.values()
    }
    assert user.leftovers() == []
