from urllib.parse import quote

import numpy as np
import pytest
from playwright.sync_api import expect

from bearingdx.core.simulation import simulate
from bearingdx.readers import read_recording
from tests.console.tab import (
    FAILING,
    MARKUP,
    ONE_DATABASE,
    as_file,
    click_on,
    csv_file,
    follow,
    measure,
    x_range,
)

pytestmark = pytest.mark.browser


def test_the_first_asset_is_added_measured_edited_and_deleted(tab, client):
    page = tab.open("assets")
    expect(page.get_by_text("No assets yet")).to_be_visible()
    tab.press("Add an asset")
    tab.answer("Add", id="a/b")
    expect(tab.refusal).to_contain_text("slash")
    expect(page.get_by_label("Name")).to_be_focused()
    geometry = {"by": "geometry", "elements": "9.5", "element_diameter": "7.94", "pitch_diameter": "39"}
    geometry = {f"bearing.{name}": value for name, value in geometry.items()}
    tab.answer("Add", id=MARKUP, rpm="1200", sample_rate_hz="12000", model="toy", **geometry)
    expect(tab.refusal).to_contain_text("“Balls or rollers”")
    expect(tab.refusal).not_to_contain_text("bearing.")
    expect(page.get_by_label("Balls or rollers")).to_be_focused()
    page.get_by_label("Balls or rollers").fill("9")
    expect(tab.refusal).to_have_count(0)
    tab.answer("Add", machine="P-101", machine_class="group2-rigid")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.get_by_text("No measurements yet")).to_be_visible()

    tab.press("Add a measurement")
    page.get_by_label("choose a file").set_input_files(csv_file("monday.csv", "normal"))
    tab.answer("Add", measured_at="2024-03-01T12:00", rpm="1190")
    expect(tab.section("Verdict")).to_contain_text("Since 2024-03-01 12:00")
    before = client.asset(MARKUP)
    assert before.latest.measured_at.isoformat() == "2024-03-01T06:30:00+00:00"
    assert (before.machine, before.machine_class, before.bearing.elements) == ("P-101", "group2-rigid", 9)

    tab.press("Edit")
    tab.answer("Save", description=f"Pump {MARKUP}")
    expect(page.get_by_text(f"Pump {MARKUP}")).to_be_visible()
    assert client.asset(MARKUP) == before.model_copy(update={"description": f"Pump {MARKUP}"})

    tab.press("Delete")
    tab.answer("Delete")
    expect(page.get_by_text("No assets yet")).to_be_visible()


@ONE_DATABASE
def test_the_list_says_where_healthy_did_not_cover_impacts(tab, client):
    for name, rpm in (("with speed", 1480), ("without", None)):
        client.create_asset(name, rpm=rpm, sample_rate_hz=12_000)
        for seed in range(9):
            client.diagnose(simulate("normal", 1480, 0.6, seed=seed).signal, asset=name)
    rows = tab.open("assets").get_by_role("row").filter(has_text="Healthy")
    expect(rows).to_have_count(2)
    expect(rows.filter(has_text="Impacts not checked")).to_contain_text("without")


def test_an_edit_keeps_what_others_changed_and_warns_before_it_replaces_that(tab, client):
    client.create_asset("fan", rpm=1200, bearing="6205", description="Old")
    page = tab.open("assets/fan")
    tab.press("Edit")
    expect(page.get_by_label("Bearing", exact=True)).to_have_value("6205")
    client.change_asset("fan", rpm=1480, description="Theirs")
    tab.answer("Save", description="Mine", bearing="6309, NU 210")
    expect(tab.refusal).to_contain_text("Theirs")
    assert client.asset("fan").description == "Theirs"
    tab.answer("Save")
    expect(tab.section("Settings")).to_contain_text("NU 210")
    assert (client.asset("fan").description, client.asset("fan").rpm) == ("Mine", 1480)


def test_many_assets_are_paged_searched_and_counted_and_back_finds_the_same_view(tab, client):
    for number in range(52):
        client.create_asset(f"fan {number:02}")
    follow(client, "pump", ["normal"], model="toy")
    page = tab.open("")
    names, search = page.get_by_role("table").get_by_role("link"), page.get_by_label("Find an asset")
    expect(names).to_have_count(50)
    search.fill("FAN")
    expect(page.get_by_text("1 to 50 of 52")).to_be_visible()
    tab.press("Next")
    expect(names).to_have_text(["fan 50", "fan 51"])
    names.last.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("fan 51")
    page.go_back()
    expect(names).to_have_text(["fan 50", "fan 51"])
    expect(search).to_have_value("FAN")

    search.fill("N 07")
    expect(names).to_have_text(["fan 07"])
    search.fill("mixer")
    expect(page.get_by_text("No asset matches that")).to_be_visible()
    search.fill("")
    page.get_by_role("button", name="Not yet measured").filter(has_text="52").click()
    expect(page.get_by_text("1 to 50 of 52")).to_be_visible()
    names.nth(40).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("fan 40")
    page.go_back()
    expect(names.nth(40)).to_be_in_viewport()


def test_a_register_is_checked_previewed_imported_and_exported(tab, client):
    client.create_asset("fan", rpm=900)
    page = tab.open("assets")
    tab.press("Import a register")
    tab.choose(as_file("plant.csv", "id;rpm;machine\nfan;950;F-1\npump;fast;P-1\n"))
    expect(tab.refusal).to_contain_text("Line 3")
    tab.choose(as_file("plant.csv", "id;rpm;machine\nfan;950;F-1\npump;1480;P-1\n"))
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(
        ["Add 1 asset: pump.", "Change 1 asset: fan."]
    )
    assert [(asset.id, asset.rpm) for asset in client.assets()] == [("fan", 900)]
    tab.answer("Import")
    expect(page.get_by_role("table").get_by_role("link")).to_have_text(["fan", "pump"])
    assert client.asset("fan").rpm == 950
    with page.expect_download() as download:
        tab.press("Export the register")
    assert "P-1" in download.value.path().read_text("utf-8")


def test_a_kept_measurement_opens_from_the_waterfall_and_the_history_and_is_deleted(tab, client):
    follow(client, MARKUP, FAILING, bearing="6205")
    page = tab.open(f"assets/{quote(MARKUP)}")
    waterfall = tab.plot("Waterfall")
    expect(waterfall.locator(".scatterlayer .trace")).to_have_count(12)
    waterfall.get_by_label("Along").select_option("order")
    expect(waterfall).to_contain_text("Order (")
    order, height = waterfall.locator(".area").evaluate(
        "({ data }) => (({ x, y }) => [x[y.indexOf(Math.max(...y))], Math.max(...y)])(data.at(-1))"
    )
    assert order == pytest.approx(3.585, rel=0.03)
    waterfall.scroll_into_view_if_needed()
    click_on(waterfall, order, height)
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{MARKUP}, 2024-03-01 16:30")
    expect(tab.plot("Envelope spectrum")).to_contain_text("Outer race 71.")

    page.get_by_role("link", name="The one before").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("15:30")
    tab.press("Delete the measurement of 2024-03-01 15:30")
    tab.answer("Delete")
    expect(tab.section("History")).to_contain_text("of 11")
    tab.section("History").get_by_role("link", name="2024-03-01 12:30").click()
    with page.expect_download() as download:
        tab.press("Save the recording")
    assert np.array_equal(
        read_recording(download.value.path(), name="kept.npz").signal,
        simulate("normal", 1200, seconds=1, seed=7).signal,
    )


@ONE_DATABASE
def test_the_trend_keeps_its_zoom_as_measurements_come_and_the_history_pages_and_exports(tab, client):
    follow(client, MARKUP, FAILING, model="toy", bearing="6205")
    tab.page.clock.install()
    page = tab.open(f"assets/{quote(MARKUP)}")
    trend = tab.plot("Trend")
    assert trend.locator(".area").evaluate("area => area.data[0].x[0]") == "2024-03-01 05:30:00"
    evidence = max(filter(None, client.trend(MARKUP).evidence))
    top = "({ layout }) => 10 ** Object.values(layout).find((each) => each?.type === 'log').range[1]"
    assert 1 < evidence <= trend.locator(".area").evaluate(top)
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
    heights = "({ data }) => data.map(({ y }, row) => Math.max(...y) - row)"
    assert max(tab.plot("Waterfall").locator(".area").evaluate(heights)) < 1.5  # Noise is not magnified.
    tab.press("Add the condition")
    tab.answer("Add", id="mixer-1200")
    expect(page.get_by_role("heading", level=1)).to_have_text("mixer-1200")
    assert client.asset("mixer").conditions == ("mixer-1200",)
    assert client.condition("mixer-1200").rpm == 1200


def test_an_asset_gets_a_classifier_of_its_own_from_its_baseline(tab, client):
    follow(client, "fan", ["normal"] * 9, bearing="6205", rpm=1200)
    page = tab.open("assets/fan")
    tab.press("Train a classifier")
    tab.answer("Train a classifier")
    expect(tab.section("Settings")).to_contain_text("Faults simulated over the uploads")
    expect(tab.section("Versions")).to_contain_text("Active")
    (condition,) = client.asset("fan").conditions
    expect(page.get_by_role("heading", level=1)).to_have_text(condition)

    # The stand-in's classifier calls everything a ball fault.
    measure(client, "fan", ["normal"], first_hour=9)
    tab.go("Assets")
    expect(page.locator(".why")).to_contain_text("The classifier finds")
    tab.open("assets/fan/2024-03-01T09:00:00Z")
    expect(tab.section("Classifier")).to_contain_text(f"{condition}, version 1")
    expect(tab.section("Classifier").get_by_role("link")).to_have_count(0)  # No model has that name.
