"""The calibration view, in a browser."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from browser import PROGRAM, TAB, until

SIDES = ["front", "back", "left", "right"]
CAMERAS = "cameras:\n" + "".join(f"- {{name: {side}, uri: 'test://rig/{side}', fps: 4}}\n" for side in SIDES[:2])
SURROUND = "stages: [{type: surround, rig: rig/rig.yaml, width: 60, height: 80, meters_per_pixel: 0.2}]"
FRONT = "#verdicts li:first-child"
LAST_X, LAST_Y = (f"#points li:last-child label:nth-of-type({axis}) input" for axis in (1, 2))
HOLD_ANSWERS = """
    const part = arguments[0];
    window.plainFetch = window.fetch.bind(window);
    window.held = [];
    window.fetch = async (path, options) => {
      const response = await window.plainFetch(path, options);
      const isHeld = window.held && path.includes(part) && response.status === 200;
      if (isHeld) await new Promise((resolve) => window.held.push(resolve));
      return response;
    };"""
LET_GO = """
    window.held.forEach((resolve) => resolve());
    window.held = null;
    return new Promise((resolve) => setTimeout(resolve, 300));"""


@pytest.fixture(autouse=True)
def rig(virtual_rig, in_a_folder_of_its_own):
    """The built-in car's, cut down to two cameras."""
    shutil.copytree(virtual_rig, "rig")
    text = Path("rig/rig.yaml").read_text().split("  left:")[0]
    text = text.replace("width: 1.9", "width: 1.9, height: 1.25").replace("  back:\n", "  back:\n    fov_deg: 200\n")
    Path("rig/rig.yaml").write_text(text)


def calibrate(site, page, config=CAMERAS + SURROUND):
    site.serve(config)
    page.open(site.url)
    page.click("#show-calibration")
    page.shows("#verdicts:not(.stale) li", 2)
    page.shows("#still", 1)


def lens_file(path, old="", new="", encoding="utf-8"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(Path("rig/lens.yaml").read_text().replace(old, new), encoding)
    return path


def download(page):
    shutil.rmtree("saved", ignore_errors=True)
    page.click("#download")
    until(lambda: Path("saved/rig.yaml").exists() and Path("saved/rig.yaml").read_text())
    return Path("saved/rig.yaml").read_text()


def fits_in(text):
    return re.findall(r'camera "\w+" looks out [^)]*\)', text)


def checked(rig_file):
    """The fits that `check` finds for that rig."""
    Path("check.yaml").write_text(CAMERAS + SURROUND.replace("rig/rig.yaml", rig_file))
    return fits_in(subprocess.run([PROGRAM, "check", "check.yaml"], capture_output=True, text=True, check=True).stdout)


def test_an_opened_rig_with_lenses_of_one_name_is_downloaded_as_it_was_checked(site, page):
    calibrate(site, page, CAMERAS)
    page.choose_file("#rig-file", "rig/rig.yaml")
    page.shows("#verdicts .unsolved", "choose its lens file, lens.yaml")
    page.choose_file("#lens-file", lens_file("a/wide.yaml", "width: 960", "width: 1920"))
    page.shows(FRONT, "another shape")
    page.choose_file("#lens-file", lens_file("a/calib.yaml", encoding="utf-16"))
    page.shows(".mark", 6)
    page.choose("#rig-camera", "back")
    page.choose_file("#lens-file", lens_file("b/calib.yaml", "280.", "283."))
    fits = fits_in("".join(page.shows("#verdicts:not(.stale) li:not(.unsolved)", 2)))
    text = download(page)
    assert "height: 1.25" in text and "fov_deg: 200" in text and "{pixel: [223.1, 372], ground: [3, 1.5]}" in text
    assert checked("saved/rig.yaml") == fits != checked("rig/rig.yaml")

    page.click("#discard")
    page.command("/alert/accept")
    page.shows("#verdicts .unsolved", 2)
    page.choose_file("#rig-file", "saved/rig.yaml")
    page.shows("#verdicts:not(.stale) li:not(.unsolved)", 2)
    assert download(page) == text


def test_the_draft_outlasts_a_reload_back_and_a_restart_without_its_camera(site, page):
    calibrate(site, page)
    page.choose("#rig-camera", "back")
    page.choose_file("#lens-file", lens_file("a/mine.yaml"))
    page.shows("#lens-name", "mine.yaml")
    page.type(LAST_X, "-3.625")
    for leave in (["/refresh"], ["/back", "/back", "/forward", "/forward"]):
        for step in leave:
            page.command(step)
        page.shows(LAST_X, ["-3.625"], "it.value")
        page.shows("#lens-name", "mine.yaml")
    site.serve("\n".join(CAMERAS.splitlines()[:2]) + "\n" + SURROUND)
    page.shows("#verdicts li:last-child", "no picture now")
    assert "-3.625" in download(page)
    Path("rig/rig.yaml").unlink()
    page.command("/refresh")
    page.shows("#config-rig-error", "cannot be read")
    page.shows(LAST_X, ["-3.625"], "it.value")


def test_a_typed_point_is_named_by_its_row_and_the_first_click_downloads_it(site, page):
    calibrate(site, page)
    left, top = page.each("#still", "[it.getBoundingClientRect().x, it.getBoundingClientRect().y]")[0]
    page.click_at(left + 100, top + 200)
    page.shows("#points li", 7)
    left, top = page.each("#still", "[it.getBoundingClientRect().x, it.getBoundingClientRect().y]")[0]
    page.click_at(left + 330, top + 270)
    page.shows("#points li", 8)
    page.type(LAST_X, "4,995")
    page.type(LAST_Y, "1.5")
    assert "ground: [4.995, 1.5]" in download(page)
    assert page.each(LAST_X, "it.value") == ["4.995"]
    (verdict,) = page.shows(FRONT, "disagrees")
    assert "point 8 (" in verdict and verdict.endswith("an x and a y: point 7")


def test_the_model_applies_to_any_lens_and_a_wrong_file_changes_nothing(site, page):
    lens_file("rig/lens.yaml", "model: fisheye")
    Path("rig/rig.yaml").write_text(Path("rig/rig.yaml").read_text().replace("lens.yaml", "lens.yaml\n    model: fisheye"))
    calibrate(site, page)
    right = page.shows("#verdicts:not(.stale) .solved", 2)
    page.choose("#lens-model", "pinhole")
    page.shows("#verdicts .solved", right[1:])
    assert "lens: lens.yaml\n    model: pinhole" in download(page)
    page.choose("#lens-model", "fisheye")
    page.shows("#verdicts .solved", right)

    page.choose_file("#lens-file", lens_file("a/no-model.yaml"))
    page.shows("#lens-name", "no-model.yaml")
    page.shows("#verdicts:not(.stale) .solved", right)

    for size in (3_000, 3_000_000):
        Path(f"{size}.jpg").write_bytes(b"\xff\xd8\xff\xe0\0\x10JFIF" + bytes(size))
        page.choose_file("#lens-file", f"{size}.jpg")
        page.shows("#lens-error", f"Nothing is changed: {size}.jpg")
        page.shows("#verdicts:not(.stale) .solved", right)

    entry = "{{intrinsics: [{0}, {0}, 479.5, 319.5], distortion_model: equidistant, distortion_coeffs: [0, 0, 0, 0]}}"
    Path("camchain.yaml").write_text(f"cam0: {entry.format(400)}\ncam1: {entry.format(280)}\n")
    page.choose_file("#lens-file", "camchain.yaml")
    page.shows(FRONT, "several cameras")
    page.choose("#lens-camera", "cam1")
    page.shows("#verdicts .solved", right)


def test_typing_goes_on_while_the_draft_is_loaded_again(site, page):
    calibrate(site, page)
    page.run(HOLD_ANSWERS, "api/rig")
    page.run("dispatchEvent(new StorageEvent('storage', {key: 'camlane.draft'}))")
    until(lambda: page.run("return window.held.length"))
    page.type(LAST_X, "4")
    page.run(LET_GO)
    page.shows("#verdicts:not(.stale) li", 2)
    assert page.each(LAST_X, "it === document.activeElement") == [True]


def test_a_failed_solve_is_tried_again(site, page):
    calibrate(site, page)
    page.block("*/api/rig")
    page.type("#length", "4.75" + TAB)
    page.shows("#solve-error", "Trying again")
    assert page.each("#verdicts.stale li:first-child")
    page.block()
    page.shows("#verdicts:not(.stale) .solved", 2)
    assert page.each("#solve-error") == []


def test_a_late_still_is_never_shown_for_another_camera(site, page):
    sizes = {"a": 64, "b": 96}
    calibrate(site, page, "cameras:\n" + "".join(f"- {{name: {name}, uri: 'test://', width: {width}, height: 48}}\n" for name, width in sizes.items()))
    page.run(HOLD_ANSWERS, "/b.jpg")
    page.choose("#rig-camera", "b")
    until(lambda: page.run("return window.held.length"))
    assert page.each("#still") == []
    page.choose("#rig-camera", "a")
    page.shows("#still-picture", [64], "it.naturalWidth")
    page.run(LET_GO)
    assert page.each("#still-picture", "it.naturalWidth") == [64]


def test_a_zoomed_still_takes_a_point_whose_fields_are_in_view_on_a_phone(site, page):
    page.resize(360, 740, mobile=True)
    calibrate(site, page)
    (width,) = page.each("#still-picture", "it.width")
    page.click("#zoom-in")
    page.click("#zoom-in")
    assert page.each("#still-picture", "it.width") == [pytest.approx(4 * width, abs=4)]
    assert page.run("return document.documentElement.scrollWidth") == 360
    page.run("window.scrollTo(0, 0); document.getElementById('still-window').scrollTo(200, 0)")
    x, y, left, top, scale = page.run("""
        const [frame, still] = ["still-window", "still"].map((id) => document.getElementById(id).getBoundingClientRect());
        return [Math.round(frame.x) + 50, Math.round(frame.y) + 20, still.x, still.y, 960 / still.width];""")
    page.click_at(x, y)
    page.shows("#points li", 7)
    assert page.is_in_view(LAST_X) and page.is_in_view(LAST_Y)
    page.type(LAST_X, "9")
    page.type(LAST_Y, "3")
    pixel = re.search(r"pixel: \[(.*), (.*)\], ground: \[9, 3\]", download(page)).groups()
    assert [float(value) for value in pixel] == pytest.approx([(x - left) * scale - 0.5, (y - top) * scale - 0.5], abs=1)
