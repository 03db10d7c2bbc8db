import json

import pytest

from seatrial.engine import Replaces, check
from seatrial.engine.authoring.legacy import assertion_id, matches_any
from seatrial.engine.parity.maps import SIZE_LIMIT
from support import REPO

CLEAN = (REPO / "tests/fixtures/shop_map.yaml").read_text()
DECLARED = {"mapped": 1, "deferred": 5, "retired": 1}
FLAT = """\
- legacy: Shop is open
  status: mapped
  id: shop.till
  layer: base-environment
- legacy: Card is charged
  status: deferred
  layer: post-onboard-suite
  gap_domain: payments
  secret_requirement: BANK_KEY
"""


@pytest.fixture
def checked(cli, user):
    def call(content, *options):
        raw = content if isinstance(content, bytes) else content.encode()
        (user.folder / "map.yaml").write_bytes(raw)
        return cli("parity", "check", "map.yaml", *options)

    return call


def line_of(text, content=CLEAN):
    return content[: content.index(text)].count("\n") + 1


def parity_of(shop, content):
    shop.map.write_bytes(content if isinstance(content, bytes) else content.encode())
    return shop.coverage("--parity-map", shop.map)["parity"]


def test_claims_close_gaps_and_leave_the_declared_counts_alone(shop):
    parity = parity_of(shop, CLEAN)
    assert parity["declared"] == DECLARED
    assert parity["effective"] == {"mapped": 3, "deferred": 3, "retired": 1}
    assert parity["labelled"] == ["model-labelled"]
    assert parity["idle_claims"] == ["shop.attic"]  # no scenario runs it
    assert {k: list(v.values()) for k, v in parity["by_layer"].items() if any(v.values())} == {
        "base-environment": [0, 0, 1],
        "onboarding-flow": [0, 2, 0],
        "post-onboard-suite": [1, 3, 0],
    }


def test_gaps_are_ranked_with_their_needs_and_say_what_is_inferred(shop):
    keys = ("layer", "domain", "deferred", "inferred", "runners", "secrets")
    assert [[gap[key] for key in keys] for gap in parity_of(shop, CLEAN)["gaps"]] == [
        ["onboarding-flow", "payments", 2, False, {}, {"BANK_KEY": 2}],
        ["post-onboard-suite", "shop", 1, True, {"a ladder": 1}, {}],
    ]
    assert "shop (inferred)" in shop("coverage", "--parity-map", shop.map).stdout


@pytest.mark.parametrize("content", [FLAT, f"assertions:\n{FLAT}"])
def test_the_flat_form_is_read(shop, checked, content):
    assert checked(content, "--strict").code == 0
    parity = parity_of(shop, content)
    assert parity["by_layer"]["base-environment"]["mapped"] == 1
    assert parity["by_domain"]["payments"]["deferred"] == 1
    assert parity["inferred"] == {"layer": 0, "gap_domain": 1}


def test_unknown_statuses_and_layers_warn_and_are_counted_separately(shop, checked):
    content = CLEAN.replace("status: retired", "status: migrated")
    content = content.replace("layer: onboarding-flow", "layer: validation", 1)
    lenient, strict = checked(content), checked(content, "--strict")
    assert lenient.code == 0
    assert strict.code == 1
    for text in ("status: migrated", "layer: validation"):
        assert f"map.yaml:{line_of(text, content)}: warning: " in lenient.stdout
        assert f"map.yaml:{line_of(text, content)}: error: " in strict.stdout
    parity = parity_of(shop, content)
    assert parity["other_statuses"] == {"migrated": 1}
    assert parity["other_layers"] == {"validation": 1}
    assert parity["total"] == 7
    assert parity["by_layer"]["other"]["deferred"] == 1


@pytest.mark.parametrize(
    ("old", "new", "at", "cause"),
    [
        ("        id: shop.refund\n", "", "- legacy: Refund", "needs `id`"),
        ("        reason: needs a ladder\n", "", "- legacy: Attic", "needs `reason`"),
        ("        runner_requirement: a ladder\n", "", "- legacy: Attic", "`secret_requirement`"),
        ("        reviewer: clerks\n", "", "- legacy: Roof", "needs `reviewer`"),
        ("    scenario: town__staffed\n", "", "test-shop.sh", "needs a `scenario`"),
        ("legacy: Attic is dry", "legacy: [Attic]", "legacy: Attic", "must be text"),
        ("status: retired", "status: mapped\n        id: shop.refund", "reason: it is", "this id"),
        ("reason: it is tiled", "Status: retired", "reason: it is", "has this key too"),
    ],
)
def test_a_broken_rule_is_named_with_its_line(checked, old, new, at, cause):
    ran = checked(CLEAN.replace(old, new), "--json")
    found = [p for p in json.loads(ran.stdout)["problems"] if cause in p["message"]]
    assert ran.code == 1
    assert [(p["line"], p["is_error"]) for p in found] == [(line_of(at), True)]


def test_only_strict_mode_requires_a_status(checked):
    content = CLEAN.replace("        status: mapped\n", "")
    assert checked(content).code == 0
    assert checked(content, "--strict").code == 1


def test_a_map_is_checked_against_an_inventory(checked, user):
    def against(texts, *options, script="e2e/test-shop.sh"):
        entry = {"script": script, "assertions": [{"text": text} for text in texts]}
        file = user.write("inventory.json", json.dumps({"entrypoints": [entry]}))
        return checked(content, "--inventory", file, *options)

    content = CLEAN[: CLEAN.index("      - legacy: Till $")]
    refund = "Refund of $AMOUNT paid"
    assert against([refund], "--strict").code == 0
    assert against([refund, "New"]).code == 0
    assert against([refund, "New"], "--strict").code == 1
    assert "map.yaml:6: error: the inventory has no message" in against(["New"]).stdout
    assert "error: there is no entry for test-b.sh" in against([], script="test-b.sh").stdout
    ran = checked(content, "--inventory", user.write("bad.json", '{\n"entrypoints": [,'))
    assert ran.code == 2
    assert "bad.json:2: this is not JSON" in ran.stderr


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(CLEAN.encode("utf-8-sig"), id="bom"),
        pytest.param(CLEAN.replace("\n", "\r\n"), id="crlf"),
        pytest.param(CLEAN.replace("\n", "\r\n").encode("utf-16"), id="utf-16"),
        pytest.param(CLEAN.encode("utf-16-be"), id="utf-16-unmarked"),
        pytest.param(
            CLEAN.replace(": deferred", ": Deferred")
            .replace("status: mapped", "Status: MAPPED")
            .replace("onboarding-flow", "Onboarding-Flow")
            .replace("payments", "PAYMENTS"),
            id="letter-case",
        ),
        pytest.param(CLEAN.replace('"2026-05-01"', "2026-05-01"), id="bare-date"),
    ],
)
def test_a_map_as_people_save_it_reads_like_a_clean_one(shop, saved):
    assert parity_of(shop, saved) == parity_of(shop, CLEAN)


@pytest.mark.parametrize("text", ["no", "3.10", "0755", "1e3", "12:30", "True", "NULL", "~"])
def test_yaml_does_not_change_a_message(shop, checked, text):
    content = CLEAN.replace("Attic is dry", text)
    if text in ("NULL", "~"):
        assert f"map.yaml:{line_of('- legacy: Attic')}: error" in checked(content).stdout
    else:
        assert parity_of(shop, content)["assertions"][3]["legacy"] == text


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 8)}]\n" for n in range(1, 30)
)


@pytest.mark.parametrize(
    ("content", "place", "cause"),
    [
        pytest.param(CLEAN + "  test-shop.sh: {}\n", ":43:", "line 2 has it too", id="duplicate"),
        pytest.param(CLEAN.replace("    bucket", "\tbucket"), ":4:", "tab", id="tab"),
        pytest.param(BOMB + CLEAN, ":6:", "aliases repeat", id="alias-bomb"),
        pytest.param("#\n#" + "x" * SIZE_LIMIT, ":2:", "too large", id="oversized"),
        pytest.param("", ":1:", "not a parity map", id="empty"),
        pytest.param("kind: Other\n", ":1:", "not a parity map", id="other"),
        pytest.param("schema_version: 2\n" + CLEAN, ":1:", "Upgrade seatrial", id="newer"),
    ],
)
def test_an_unreadable_map_is_refused_before_anything_runs(shop, checked, content, place, cause):
    refusals = checked(content), shop("run", "town__staffed", "--parity-map", "map.yaml")
    for ran in refusals:
        assert ran.code == 2
        assert f"map.yaml{place}" in ran.stderr
        assert cause in ran.stderr
    assert not ran.out.exists()


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Gateway_2 is UP ($NAME)", "gateway.2.is.up.name"),
        ("⚠️ Gateway — up", "gateway.up"),
        ("网关已启动", "网关已启动"),
        ("Ключ не УТЁК", "ключ.не.утёк"),
        ("कुंजी मिली", "कुंजी.मिली"),
        ("Cafe\u0301 opens", "café.opens"),
        ("✅", "u2705"),
    ],
)
def test_an_assertion_in_any_script_has_an_id_that_a_pack_can_claim(message, expected):
    assert assertion_id(message) == expected
    claim = Replaces(check("demo.any")(lambda ctx: None), "test.sh", [f"{expected}*"])
    assert matches_any(expected, claim.assertions)
