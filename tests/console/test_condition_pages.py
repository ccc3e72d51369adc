import pytest
from playwright.sync_api import expect

from bearingdx.core.adaptation import Report
from tests.console.tab import MARKUP, ONE_DATABASE, csv_file
from tests.stand_in import Act

pytestmark = pytest.mark.browser


@pytest.fixture
def pump(client):
    return client.create_condition("pump", "toy", rpm=1200, sample_rate_hz=12_000).id


def test_from_no_condition_to_an_adapted_one_and_back(tab, client):
    page = tab.open("conditions")
    expect(page.get_by_text("No conditions yet")).to_be_visible()
    tab.press("Add a condition")
    tab.answer("Add", id="pump", model="toy", sample_rate_hz="12000")
    tab.press("Adapt")
    too_few = tab.section("Adapt").get_by_role("alert")
    expect(too_few).to_contain_text("uploads")

    short = csv_file(f"{MARKUP}.csv", "normal", seconds=0.01)
    files = [csv_file("a.csv", "normal", seconds=4), short, csv_file("b.csv", "inner", seconds=4)]
    page.get_by_label("Label", exact=True).select_option("normal")
    tab.choose(*files)
    uploads = tab.section("Uploads")
    expect(uploads).to_contain_text("2 files uploaded as normal.")
    expect(uploads.get_by_role("alert")).to_contain_text(short["name"])
    expect(uploads).to_contain_text("That is enough to adapt.")
    expect(too_few).to_have_count(0)

    # Though a file was refused, the label does not pass on to the next ones.
    tab.choose(csv_file("c.csv", "ball"))
    expect(uploads).to_contain_text("1 file uploaded.")
    expect(uploads.get_by_role("alert")).to_contain_text(short["name"])
    assert [each.label for each in client.uploads("pump")] == ["normal", "normal", None]

    tab.press("Adapt")
    expect(tab.section("Report of version 1")).to_contain_text(
        "This version passed its checks. It is the only one."
    )
    expect(tab.section("Versions")).to_contain_text("Active")
    tab.press("Roll back")
    expect(page.get_by_role("dialog")).to_contain_text("Roll back to the model itself?")
    tab.answer("Roll back")
    expect(tab.toast).to_contain_text("The model itself now answers.")
    expect(page.get_by_role("main")).not_to_contain_text("is active")
    assert client.condition("pump").active_version is None
    tab.press("Activate version 1")
    expect(tab.toast).to_contain_text("Version 1 now answers.")

    page.get_by_role("link", name="Diagnose a file").click()
    page.get_by_label("choose a file").set_input_files(files[0])
    expect(tab.section("Classifier")).to_contain_text("toy, version 1")


def test_uploads_show_their_files_are_labelled_in_the_row_and_a_repeat_is_told_apart(tab, client, pump):
    page = tab.open("conditions/pump")
    uploads, file = tab.section("Uploads"), csv_file("monday.csv", "inner")
    file["buffer"] = b"axial\n" + file["buffer"]
    expect(uploads).to_contain_text("needs 16 more windows, or 2.73 s of signal")
    tab.choose(file)
    expect(uploads.get_by_role("row").last).to_contain_text("monday.csv")
    expect(uploads.get_by_role("row").last).to_contain_text("12,000 Hz")
    expect(uploads.get_by_role("cell", name="axial")).to_be_visible()
    page.get_by_label("Label of monday.csv").select_option("inner")
    expect(tab.toast).to_contain_text("now labelled inner")

    page.get_by_label("Label", exact=True).select_option("ball")
    tab.choose(file)
    expect(uploads).to_contain_text("its label was inner, and is now ball")
    expect(uploads).not_to_contain_text("file uploaded")
    expect(page.get_by_label("Label of monday.csv")).to_have_value("ball")
    page.get_by_label("Label of monday.csv").select_option("")
    expect(tab.toast).to_contain_text("no label")
    assert [each.label for each in client.uploads(pump)] == [None]
    expect(uploads).not_to_contain_text("is now ball")


def test_a_stale_rollback_is_refused_and_a_deleted_version_is_called_so(tab, client, pump):
    for _ in range(2):
        client.wait(client.adapt(pump))
    page = tab.open("conditions/pump")
    tab.press("Roll back")
    expect(page.get_by_role("dialog")).to_contain_text("Roll back to version 1?")
    client.roll_back(pump)
    tab.answer("Roll back")
    expect(tab.refusal).to_be_visible()
    assert client.condition(pump).active_version == 1
    tab.answer("Cancel")

    tab.press("Delete version 2")
    tab.answer("Delete")
    expect(tab.section("Adapt")).to_contain_text("Version 2 has been deleted.")
    expect(tab.section("Recent jobs").locator(".badge")).to_have_text(["Deleted", "Active"])
    expect(tab.section("Report of version 1")).to_be_visible()


def test_a_condition_with_no_model_is_listed_corrected_and_taken_from_its_assets(tab, client):
    tab.page.clock.install()
    page = tab.open("conditions")
    expect(page.get_by_text("No conditions yet")).to_be_visible()
    client.create_condition("theirs", "toy", rpm=600)
    page.clock.fast_forward(16_000)
    expect(page.get_by_role("link", name="theirs")).to_be_visible()

    tab.press("Add a condition")
    tab.answer("Add", id="own", rpm="120", bearing="6205")
    tab.press("Edit")
    tab.answer("Save", rpm="1200", sample_rate_hz="25600")
    expect(tab.section("Settings")).to_contain_text("25,600 Hz")
    own = client.condition("own")
    assert (own.model, own.bearing, own.rpm) == (None, "6205", 1200)

    client.create_asset("fan", conditions=["own", "theirs"])
    tab.press("Delete the condition")
    expect(page.get_by_role("dialog").get_by_role("link")).to_have_text("fan")
    tab.answer("Delete")
    expect(page.get_by_role("table").get_by_role("link")).to_have_text(["theirs"])
    assert client.asset("fan").conditions == ("theirs",)

    client.delete_condition("theirs")
    tab.open("assets/fan")
    expect(page.get_by_text("theirs has been deleted")).to_be_visible()
    tab.press("Edit")
    page.get_by_label("theirs (deleted)").uncheck()
    tab.answer("Save")
    expect(page.get_by_text("theirs")).to_have_count(0)


def test_a_running_job_shows_its_progress_and_is_cancelled(tab, client, pump):
    job = client.adapt(pump, seed=Act.HANG)
    page = tab.open("conditions/pump")
    expect(page.get_by_role("progressbar")).to_have_js_property("value", 0.5)
    tab.press("Cancel the job")
    expect(tab.section("Recent jobs")).to_contain_text("Cancelled")
    expect(page.get_by_role("button", name="Adapt")).to_be_focused()
    assert client.job(job.id).state == "cancelled"


@ONE_DATABASE
def test_a_full_report_keeps_labels_as_text_and_a_failed_gate_is_asked_about(tab, client, pump):
    job = client.wait(client.adapt(pump, seed=Act.FAIL_THE_GATE))
    label = '<a href="/docs">x</a> %{y}'
    points = [
        {"x": at, "y": -at, "domain": each, "label": label} for at, each in enumerate(["source", "target"])
    ]
    candidate = {
        "name": MARKUP,
        "summary": "Tried.",
        "checks": {"agreement": 0.87},
        "losses": {label: [2, 1]},
    }
    # The stand-in trains nothing, so its report has no curves.
    full = {
        "candidates": [candidate],
        "picked": MARKUP,
        "class_mix": {label: 0.75},
        "unrecognised_share": 0.25,
        "discrepancy": {"before": 0.5, "after": 0.125},
        "features_before": points,
        "features_after": points,
    }
    report = Report.model_validate(job.report.model_dump() | full)
    body = job.model_copy(update={"report": report}).model_dump_json()
    tab.page.route(f"**/jobs/{job.id}", lambda route: route.fulfill(body=body))
    page = tab.open("conditions/pump")

    shown = tab.section("Report of version 1")
    for text in (
        "collapsed to one class",
        f"{MARKUP} Picked",
        "87%",
        f"{label}75%",
        "0.5 before, 0.125 after",
    ):
        expect(shown).to_contain_text(text)
    for title in ("Features before", "Features after"):
        expect(tab.plot(title).locator(".scatterlayer .point")).to_have_count(2)
    expect(tab.plot(f"Losses: {MARKUP}").locator(".legendtext")).to_have_text(label)
    expect(shown.locator("a")).to_have_count(0)

    expect(tab.section("Adapt").locator(".warn")).to_contain_text("held back")
    expect(page.get_by_role("main")).not_to_contain_text("Succeeded")
    tab.press("Activate version 1")
    expect(page.get_by_role("dialog")).to_contain_text("worse than the version in use")
    assert client.condition(pump).active_version is None
    tab.answer("Activate")
    expect(tab.section("Versions")).to_contain_text("Active")
