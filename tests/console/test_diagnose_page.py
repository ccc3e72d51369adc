import pytest
from playwright.sync_api import expect

from tests.console.tab import MARKUP, csv_file, x_range

pytestmark = pytest.mark.browser

DROP = """([name, text]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], name));
    return transfer;
}"""


def test_a_dropped_file_gets_its_verdict_and_plots_that_zoom(tab):
    page = tab.open("diagnose")
    page.get_by_label("Speed (rpm)").fill("1200")
    page.get_by_label("Bearing").select_option("6205")
    file = csv_file(f"{MARKUP}.csv", "outer", seconds=4)
    transfer = page.evaluate_handle(DROP, [file["name"], file["buffer"].decode()])
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": transfer})

    # The file gives no rate. The refusal leads to that field, and the file need not be dropped again.
    expect(page.get_by_role("alert").filter(has_text="sample_rate_hz")).to_be_visible()
    expect(page.get_by_label("Sample rate (Hz)")).to_be_focused()
    assert not any("plotly" in url for url in tab.requests)
    page.keyboard.type("12000\n")

    verdict = tab.section("Verdict")
    expect(verdict.get_by_role("heading")).to_have_text("Outer race fault")
    expect(verdict).to_contain_text(file["name"])
    expect(verdict.get_by_role("listitem").first).to_contain_text("envelope spectrum")
    expect(tab.plot("Envelope spectrum")).to_contain_text("Outer race 71.7 Hz")

    expect(tab.plot("Envelope spectrum").locator(".annotation")).to_have_text(["1×", "2×", "3×", "4×"])  # noqa: RUF001

    spectrum = tab.plot("Spectrum")
    tab.press("Zoom in", spectrum)
    assert x_range(spectrum) == pytest.approx([1500, 4500], abs=2)
    tab.press("Move right", spectrum)
    assert x_range(spectrum) == pytest.approx([2700, 5700], abs=2)
    tab.press("Show all", spectrum)
    assert x_range(spectrum) == pytest.approx([0, 6000], abs=2)

    waveform = tab.plot("Waveform")
    waveform.scroll_into_view_if_needed()
    box = waveform.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 50, steps=2)
    page.mouse.up()
    assert x_range(waveform) == pytest.approx([1, 2], abs=0.02)


def test_by_keyboard_alone_with_a_bearing_that_the_catalogue_lacks(tab):
    # Playwright does not wait for its interception of file choosers to begin, so a key press could outrun it.
    tab.page.on("filechooser", lambda chooser: None)
    page = tab.open("assets")
    tab.tab_to(page.get_by_role("navigation").get_by_role("link", name="Diagnose"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Diagnose")).to_be_focused()
    for label, typed in {
        "Sample rate (Hz)": "12000",
        "Speed (rpm)": "1200",
        "Bearing": "By f",
        "Inner race (BPFI)": "5.415",
    }.items():
        tab.tab_to(page.get_by_label(label))
        page.keyboard.type(typed)
    page.keyboard.press("Enter")
    expect(page.get_by_text("First choose a file.")).to_be_visible()

    tab.tab_to(page.get_by_label("choose a file"))
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files(csv_file("inner.csv", "inner"))
    expect(tab.section("Verdict")).to_contain_text("Inner race fault")
    waveform = tab.plot("Waveform")
    tab.tab_to(waveform.get_by_role("button", name="Largest impact"))
    page.keyboard.press("Enter")
    start, end = x_range(waveform)
    assert end - start == pytest.approx(4095 / 12_000)


def test_a_refused_file_leaves_no_earlier_verdict_standing(tab):
    page = tab.open("diagnose")
    page.get_by_label("Sample rate (Hz)").fill("12000")
    page.get_by_label("Speed (rpm)").fill("0")
    page.get_by_label("choose a file").set_input_files(csv_file("rest.csv", "normal"))
    expect(tab.section("Verdict")).to_contain_text("Stopped")
    page.get_by_label("choose a file").set_input_files(csv_file("short.csv", "normal", seconds=0.01))
    expect(page.locator("form").get_by_role("alert")).to_contain_text("points")
    expect(tab.section("Verdict")).to_have_count(0)
