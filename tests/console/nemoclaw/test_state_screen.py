import pytest

from seatrial.console.nemoclaw.state_files import StateFile
from seatrial.console.output.files import write_capture

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


async def test_the_page_shows_a_manifest_its_drift_and_a_difference(
    driving, user, capture, manifest
):
    manifest(folder=user.folder)
    later = capture(route={"model": "[red]two"}, files={"workspace/note.md": None})
    write_capture(user.folder / "a.json", capture().document())
    write_capture(user.folder / "b.json", later.document())
    user.write("c.yaml", "kind: NemoClawInstance\n\tspec:\n")
    async with driving(size=(140, 40), targets=["rehearsal"]) as console:
        await console.press("6")
        await console.sees("team on local", "openshell 0.0.106")
        await console.press("space", "down")
        await console.sees("LOST files.workspace/note.md", "route.model: one -> [red]two")
        await console.press("space", "down")
        await console.sees("c.yaml:2: YAML does not allow a tab")
        await console.press("down")
        await console.sees("but the gateway has [red]two", "NEMOCLAW_MODEL=one")
        await console.press("v")
        await console.sees("FAIL: team on rehearsal", "the registry has no such sandbox")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_manifest_is_recognised_in_any_encoding(tmp_path, encoding):
    (path := tmp_path / "team.json").write_text('{"kind": "NemoClawInstance"}', encoding)
    assert StateFile.named(path).kind == "manifest"
