"""Every key of the console. The `[keys]` table of the settings rebinds one by its name here."""

from collections.abc import Mapping
from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import Keys, key_to_character

from ...engine.errors import InputError, suggest


class Key(NamedTuple):
    """A binding's default keys, its help, and its label in the footer if it has one."""

    keys: str
    help: str
    footer: str = ""


KEYS = {
    "show_matrix": Key("1", "Show the matrix"),
    "show_runs": Key("2", "Show earlier runs, and their triage"),
    "show_run": Key("3", "Show the current run"),
    "show_coverage": Key("4", "Show coverage and gaps"),
    "show_checklists": Key("5", "Show the manual checklists"),
    "show_state": Key("6", "Show manifests and captures"),
    "show_settings": Key("7", "Show the settings"),
    "find": Key("ctrl+p", "Find a scenario, check, run or command", "find"),
    "toggle_theme": Key("ctrl+t", "Switch between dark and light"),
    "help": Key("question_mark,f1", "Explain this screen, and list its keys", "help"),
    "leave": Key("q", "Quit", "quit"),
    "open_plan": Key("enter", "Browse the plan, or show a step's details", "plan"),
    "wrap_plan": Key("w", "Show the plan's long texts whole, or cut them again", "whole texts"),
    "choose_filter": Key("f", "Filter by result, readiness or owner", "filter by"),
    "run_check": Key("R", "Run only this check", "run check"),
    "edit_source": Key("e", "Open this step's code in $EDITOR", "edit"),
    "select": Key("space", "Select or unselect this scenario", "select"),
    "select_all": Key("a", "Select all that are shown, or none"),
    "launch": Key("r", "Run the selection, or this scenario", "run"),
    "filter": Key("slash", "Filter by name or KEY=VALUE", "filter"),
    "toggle_view": Key("v", "Switch between list and grid", "grid"),
    "next_pack": Key("n", "Go to the next pack", "next pack"),
    "next_target": Key("t", "Switch to the next target", "target"),
    "zoom": Key("p", "Show the plan or the details full screen", "full screen"),
    "copy_command": Key("y", "Copy the headless command"),
    "open_last": Key("o", "Open this scenario's last run", "last run"),
    "reload": Key("ctrl+r", "Refresh, and load the packs again"),
    "back": Key("escape", "Go back one step", "back"),
    "cancel_run": Key("x", "Cancel the run, and clean up", "cancel run"),
    "follow": Key("f", "Follow the step that is running", "follow"),
    "rerun": Key("r", "Run the scenarios that failed again", "rerun"),
    "next_problem": Key("right_square_bracket", "Go to the next failure or block", "next problem"),
    "previous_problem": Key("left_square_bracket", "Go to the previous failure or block"),
    "unfold": Key("enter,space", "Fold this row, or show a step full screen", "fold"),
    "only_failures": Key("a", "Switch between all steps and failures only", "failures only"),
    "page_evidence": Key("v", "Open this step's evidence in $PAGER", "pager"),
    "open_report": Key("w", "Open the HTML report in a web browser", "web report"),
    "open_shell": Key("s", "Open a shell on the kept instance", "shell"),
    "mark_known": Key("m", "Mark this failure as known", "mark known"),
    "copy_bug_report": Key("b", "Copy a bug report for this failure", "bug report"),
    "bisect": Key("B", "Bisect: find the commit that broke this", "bisect"),
    "next_pane": Key("tab", "Switch between the runs and their failures", "failures"),
    "search": Key("slash", "Search all of the run's evidence", "search"),
    "next_match": Key("n", "Go to the next match", "next match"),
    "previous_match": Key("N", "Go to the previous match"),
    "open_run": Key("enter", "Open this run", "open"),
    "compare_runs": Key("c", "Switch between summary and comparison", "compare"),
    "mark_run": Key("space", "Compare other runs with this one"),
    "previous_view": Key("left,h", "Show the previous kind of coverage", "previous"),
    "next_view": Key("right,l", "Show the next kind of coverage", "next"),
    "walk": Key("enter", "Start or resume this checklist", "start"),
    "walk_anew": Key("a", "Start a new run of this checklist", "restart"),
    "export_form": Key("x", "Export it as a Markdown form", "export"),
    "import_form": Key("i", "Import a filled-in form", "import"),
    "answer_pass": Key("p", "Answer PASS", "pass"),
    "answer_fail": Key("f", "Answer FAIL", "fail"),
    "answer_blocked": Key("b", "Answer BLOCKED", "blocked"),
    "answer_not_executed": Key("n", "Answer not executed", "not executed"),
    "save_answer": Key("ctrl+s", "Save what you entered", "save answer"),
    "drop_answer": Key("escape", "Close the answer without saving", "cancel"),
    "copy_text": Key("c", "Copy this step's prompt or command", "copy"),
    "previous_step": Key("left,h", "Go to the previous step", "previous"),
    "next_step": Key("right,l", "Go to the next step", "next"),
    "edit_environment": Key("e", "Correct the tester or the environment"),
    "end_walk": Key("enter", "Finish or pause the checklist", "done"),
    "mark_capture": Key("space", "Mark this capture, to compare others with it", "mark"),
    "verify_state": Key("v", "Verify the target against this manifest", "verify"),
    "capture_state": Key("c", "Capture a sandbox of the target", "capture"),
    "open_file": Key("o", "Open a manifest or a capture by its path", "open"),
    "save": Key("ctrl+s", "Save the settings", "save"),
}


def bindings(*names: str) -> list[BindingType]:
    """The bindings of these names in `KEYS`."""
    return [_binding(name, KEYS[name]) for name in names]


def action_of(name: str) -> str:
    """The Textual action for a name in `KEYS`: its own name, unless it shows a page."""
    page = name.removeprefix("show_")
    return name if page == name else f"show_page('{page}')"


def _binding(name: str, key: Key) -> Binding:
    label, shown = key.footer or key.help, bool(key.footer)
    return Binding(key.keys, action_of(name), label, shown, id=name, priority=name == "find")


def check_keymap(keymap: Mapping[str, str]) -> None:
    """Raise `InputError` for an unknown name or key in the `[keys]` settings."""
    named = {key.value.rpartition("+")[2] for key in Keys}
    for name, keys in keymap.items():
        if name not in KEYS:
            raise InputError(f"There is no setting keys.{name}. {suggest(name, KEYS)}")
        for key in keys.split(","):
            *modifiers, last = key.strip().split("+")
            known = len(last) == 1 or last in named or key_to_character(last)
            if not known or not {"ctrl", "shift", "alt"}.issuperset(modifiers):
                raise InputError(f"keys.{name}: {key!r} is not a key. Examples: g, f5, ctrl+g.")
