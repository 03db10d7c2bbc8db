import pytest

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


async def test_the_coverage_screen_leads_from_totals_to_a_failure_and_to_gaps(shop, driving):
    shop.run("town__staffed", "--target", "rehearsal")
    failed = shop.run(till="fail")
    shop.map.write_text(shop.map.read_text().replace("Card is declined", "'[b]Card[/] @click'"))
    given = {"packs": [shop.pack], "overrides": [f"parity_map={shop.map}"]}
    async with driving(targets=["rehearsal"], **given) as console:
        await console.press("4")
        await console.sees("Passed on a real product", "Legacy assertions 0% 0/2 100% 2/2")
        first = shop.coverage()["test_next"][0]["scenario"]
        await console.sees(f"would add most on a real product {first} +")
        await console.click_on("Gaps")
        await console.sees("2 onboarding-flow payments", "BANK_KEY (2)")
        assert "[b]Card[/] @click" in console.app.page.detail.text
        await console.press("left", "left")
        await console.sees("trade ✗ live ✓ PASS", "FAIL at tier live", "failed shop.till")
        await console.press("enter")
        await console.sees("it is broken")
        assert console.app.monitor.result.id == failed.id


async def test_a_broken_map_is_named_and_the_rest_is_still_counted(shop, driving):
    shop.map.write_text("scripts:\n\tx")
    async with driving(targets=["rehearsal"], overrides=["parity_map=map.yaml"]) as console:
        await console.press("4")
        await console.sees("map.yaml:2: YAML does not allow a tab", "Scenarios 0%")
