import pytest

pytestmark = pytest.mark.anyio


async def test_the_coverage_screen_leads_from_totals_to_a_failure_and_to_gaps(shop, driving):
    shop.run("town__staffed", "--target", "rehearsal")
    failed = shop.run(till="fail")
    shop.map.write_text(shop.map.read_text().replace("Card is declined", "'[b]Card[/] @click'"))
    given = {"packs": [shop.pack], "overrides": [f"parity_map={shop.map}"]}
    async with driving(targets=["rehearsal"], **given) as console:
        await console.press("4")
        await console.sees("Passed on a real product", "Replaced assertions 2 2 0")
        await console.click_on("Gaps")
        await console.sees("2 onboarding-flow payments", "BANK_KEY (2)", "[b]Card[/] @click")
        await console.press("left", "left", "end")
        await console.sees("trade ✓ PASS ✗ live", "FAIL at tier live", "failed shop.till")
        await console.press("enter")
        await console.sees("it is broken")
        assert console.app.monitor.result.id == failed.id


async def test_a_broken_map_is_named_and_the_rest_is_still_counted(shop, driving):
    shop.map.write_text("scripts:\n\tx")
    async with driving(targets=["rehearsal"], overrides=["parity_map=map.yaml"]) as console:
        await console.press("4")
        await console.sees("map.yaml:2: YAML does not allow a tab", "Base scenarios")


async def test_a_run_is_compared_with_the_one_before_or_with_the_marked_one(shop, driving):
    first, second, _ = shop.run(till="fail"), shop.run(), shop.run(shelf="fail", text="[b]x[/]")
    async with driving((140, 34), targets=["rehearsal"]) as console:
        await console.press("2")
        await console.sees("3 runs")
        await console.press("c")
        await console.sees(f"before {second.id}", "Newly failing (1)", "[b]x[/]")
        assert "Fixed" not in console.words
        await console.press("end")
        await console.sees("No earlier run shares a scenario")
        await console.press("space", "home")
        await console.sees(f"before {first.id}", "Newly failing (1)", "Fixed (1)")
