from pathlib import Path

PACK = ("--pack", Path(__file__).parents[1] / "host_pack.py", "--where", "host=toy")


def test_a_host_pack_fits_the_engine(user):
    ran = user("run", *PACK)
    assert ran.code == 0
    assert [(s["id"], s["tier"]) for s in ran.result["scenarios"]] == [
        ("toy__auto__p1", "wiring"),
        ("toy__on-demand__p1", "wiring"),
    ]
    assert user.leftovers() == []


def test_the_wrong_mode_fails_with_the_conversation_as_evidence(user):
    ran = user("run", *PACK, "--where", "mode=auto", "--set", "sketch.mode=on-demand")
    [failed] = ran.checks("FAIL").values()
    assert ran.code == 1
    assert failed["id"] == "p1.tool-hidden"
    assert any("p1.conversation" in path for path in failed["evidence"])


def test_a_missing_host_is_blocked(user):
    ran = user("run", *PACK, "--set", "sketch.command=no-such-host")
    assert ran.code == 3
    assert ran.result["verdict"] == "BLOCKED"
