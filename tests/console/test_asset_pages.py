from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from bearingdx.core.simulation import simulate
from tests.console.tab import MARKUP, csv_file, follow, x_range

pytestmark = pytest.mark.browser

FAILING = ["normal"] * 9 + ["outer"] * 3


def test_the_first_asset_is_added_measured_edited_and_deleted(tab, client):
    page = tab.open("assets")
    expect(page.get_by_text("No assets yet")).to_be_visible()
    tab.press("Add an asset")
    tab.answer("Add", id="a/b")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("slash")
    geometry = {"bearing.elements": "9", "bearing.element_diameter": "7.94", "bearing.pitch_diameter": "39"}
    tab.answer(
        "Add", id=MARKUP, rpm="1200", sample_rate_hz="12000", model="toy", bearing="geometry", **geometry
    )
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.get_by_text("No measurements yet")).to_be_visible()

    tab.press("Add a measurement")
    page.get_by_label("choose a file").set_input_files(csv_file("monday.csv", "normal"))
    tab.answer("Add", measured_at="2024-03-01T12:00", rpm="1190")
    expect(tab.section("Verdict")).to_contain_text("HealthySince 2024-03-01 12:00")
    before = client.asset(MARKUP)
    assert before.latest.measured_at.isoformat() == "2024-03-01T06:30:00+00:00"

    tab.press("Edit")
    tab.answer("Save", description=f"Pump {MARKUP}")
    expect(page.get_by_text(f"Pump {MARKUP}")).to_be_visible()
    assert client.asset(MARKUP) == before.model_copy(update={"description": f"Pump {MARKUP}"})

    tab.press("Delete")
    tab.answer("Delete")
    expect(page.get_by_text("No assets yet")).to_be_visible()


def test_many_assets_are_paged_searched_and_counted(tab, client):
    for number in range(52):
        client.create_asset(f"fan {number:02}")
    page = tab.open("assets")
    names = page.get_by_role("table").get_by_role("link")
    expect(names).to_have_count(50)
    tab.press("Next")
    expect(names).to_have_text(["fan 50", "fan 51"])
    page.get_by_label("Find an asset").fill("N 07")
    expect(names).to_have_text(["fan 07"])
    page.get_by_label("Find an asset").fill("pump")
    expect(page.get_by_text("No asset matches that")).to_be_visible()
    expect(page.locator(".tiles strong")).to_have_text(["0", "0", "0", "52"])


def test_the_worst_comes_first_and_its_alert_is_closed_into_an_upload(tab, client):
    follow(client, "a-fan", ["normal"], model="toy")
    follow(client, "z-pump", FAILING, bearing="6205", model="cwru")
    client.create_condition("slow", "toy", rpm=1200)
    page = tab.open("assets")
    names = page.get_by_role("table").get_by_role("link")
    expect(names).to_have_text(["z-pump", "a-fan"])
    page.get_by_label("Find an asset").fill("PUMP")
    expect(names).to_have_text(["z-pump"])
    names.click()

    expect(tab.section("Alert")).to_contain_text("Alert: outer race fault")
    tab.press("Acknowledge the alert of z-pump")
    tab.answer("Acknowledge", note=MARKUP)
    expect(tab.section("Alert")).to_contain_text(f"Note: {MARKUP}")
    tab.press("Close the alert of z-pump")
    tab.answer("Close the alert", found="outer")
    expect(page.get_by_role("status")).to_contain_text("No upload was made")
    expect(tab.section("Alert")).to_have_count(0)

    page.get_by_role("link", name="Alerts").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Alerts")
    tab.press("Amend the alert of z-pump")
    tab.answer("Close the alert", condition="slow")
    expect(page.get_by_role("table")).to_contain_text("now an upload")
    assert [upload.label for upload in client.uploads("slow")] == ["outer"]
    tab.press("Amend the alert of z-pump")
    tab.answer("Close the alert", found="inner")
    expect(page.get_by_role("table")).to_contain_text("labelled 'inner'")
    page.get_by_label("State").select_option("open")
    expect(page.get_by_text("No open alerts")).to_be_visible()


def test_the_trend_keeps_its_zoom_as_measurements_come_and_the_history_pages_and_exports(tab, client):
    follow(client, MARKUP, FAILING, model="toy", bearing="6205")
    tab.page.clock.install()
    page = tab.open(f"assets/{quote(MARKUP)}")
    trend = tab.plot("Trend")
    assert trend.locator(".area").evaluate("area => area.data[0].x[0]") == "2024-03-01 05:30:00"
    evidence = max(client.trend(MARKUP).evidence)
    assert 1 < evidence <= trend.locator(".area").evaluate("area => 10 ** area.layout.yaxis2.range[1]")
    trend.locator(".scatterlayer .point").first.hover(force=True)
    expect(trend.locator(".hoverlayer")).to_contain_text("Kurtosis")
    tab.press("Zoom in", trend)
    zoomed = x_range(trend)
    assert "2024-03-01 07" < zoomed[0].replace("T", " ") < "2024-03-01 09"

    history = tab.section("History")
    tab.press("Next", history)
    expect(history).to_contain_text("11 to 12 of 12")
    client.diagnose(simulate("outer", 1200, seconds=1, seed=99), asset=MARKUP)
    page.clock.fast_forward(16_000)
    expect(history).to_contain_text("11 to 13 of 13")
    assert [end.replace("T", " ") for end in x_range(trend)] == [end.replace("T", " ") for end in zoomed]

    with page.expect_download() as download:
        tab.press("Export as CSV")
    assert len(download.value.path().read_text("utf-8").splitlines()) == 1 + 13


def test_an_asset_that_stays_uncertain_leads_to_a_condition(tab, client):
    follow(client, "mixer", ["normal"] * 12, model="cwru")
    page = tab.open("assets/mixer")
    tab.press("Add the condition")
    tab.answer("Add", id="mixer-1200")
    expect(page.get_by_role("heading", level=1)).to_have_text("mixer-1200")
    assert client.asset("mixer").conditions == ("mixer-1200",)
    assert client.condition("mixer-1200").rpm == 1200
