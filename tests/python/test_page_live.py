"""The live view and the token, in a browser."""

import json
import os
import signal
import subprocess
import urllib.parse
from pathlib import Path

import pytest
from browser import BACKSPACE, ENTER, ESCAPE, PROGRAM, TAB, free_port, until

PICTURES = ".tile:not(.dark) img"


def cameras(*names, **keys):
    small = {"uri": "test://", "width": 96, "height": 64, "fps": 10}
    return [{"name": name, **small, **keys} for name in names]


def config(camera_list, rest=""):
    return f"cameras: {json.dumps(camera_list)}\n{rest}"


def test_a_tap_fills_the_window_at_the_stages_own_size(site, page):
    site.serve(config(cameras("big", width=1280, height=720, fps=5) + cameras("<img src=x>"), "stages: [flip]"))
    page.open(site.url)
    page.shows(PICTURES, [720, 96], "it.naturalWidth")
    page.shows(".tile b", ["big", "<img src=x>"])
    page.click(".screen")
    page.shows(PICTURES, [[1280, 1280]], "[it.naturalWidth, it.width]")
    page.command("/back")
    page.shows(PICTURES, [720, 96], "it.naturalWidth")
    page.click(".screen")
    page.shows(PICTURES, 1)
    page.type("#close-tile", ESCAPE)
    page.shows(PICTURES, 2)


def test_a_phone_has_twelve_cameras_in_view_whatever_their_names(site, page):
    names = [f"camera{number}" + "x" * 100 for number in range(12)]
    site.serve(config(cameras(*names, fps=2), f"stages: [{{type: flip, name: {'y' * 100}}}]"))
    page.resize(360, 740, mobile=True)
    page.open(site.url)
    page.shows(PICTURES, 12)
    page.shows("#verdict", "Keeping up.")
    page.shows(PICTURES, [True] * 12, "it.closest('.tile').getBoundingClientRect().bottom <= 740")
    assert page.run("return document.documentElement.scrollWidth") == 360
    page.click("#show-calibration")
    page.shows("#verdicts li", 12)
    assert page.run("return document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_nothing_is_shown_as_live_while_camlane_does_not_answer(site, page, how):
    site.serve(config(cameras("a", "b"), "stages: [flip]"))
    page.open(site.url)
    page.shows("#totals", "2 of 2")
    page.shows(PICTURES, 2)
    site.process.send_signal(how)
    page.shows("#banner", "does not answer")
    assert page.each("#totals dd") == ["–"] * 4
    assert page.each(".state") == ["unknown"] * 2
    assert page.each(f"{PICTURES}, .node, .tile small:not(:empty)") == []


def test_each_missing_picture_says_why(site, page):
    gone = {"name": "gone", "uri": f"rtsp://127.0.0.1:{free_port()}/cam"}
    small = {"name": "small", "uri": "gst:videotestsrc is-live=true ! video/x-raw,width=32,height=32"}
    frozen = {"name": "frozen", "uri": "pipe.y4m"}
    os.mkfifo("pipe.y4m")
    with open("pipe.y4m", "r+b", buffering=0) as pipe:
        pipe.write(b"YUV4MPEG2 W64 H48 F25:1 Ip A1:1 C420\n" + 10 * (b"FRAME\n" + bytes(64 * 48 * 3 // 2)))
        site.serve(config([*cameras("good"), gone, small, frozen], "stages: [{type: crop, width: 48, height: 40}]"))
        page.open(site.url)
        page.shows(".state", ["live", "connecting", "failing", "silent"])
        page.shows(PICTURES, 1)
        for why in ("refused", "32x32", "no frame for"):
            page.shows(".no-picture", why)
        page.shows("#totals", "1 of 4")
        page.shows("#verdict.behind", "No picture from gone, small, frozen.")


def test_slow_cameras_keep_their_pictures_and_hold_up_no_other(site, page):
    site.serve(config(cameras(*"abcdefg", fps=0.5) + cameras("fast")))
    page.open(site.url)
    page.shows(PICTURES, 8)
    # The longest run of new pictures with no dark moment. A stall of the machine only starts it again.
    page.run("""
        const tile = document.querySelector(".tile");
        window.unbroken = 0;
        new MutationObserver(() => tile.matches(".dark") && (window.unbroken = 0)).observe(tile, {attributes: true});
        tile.querySelector("img").onload = () => ++window.unbroken;""")
    until(lambda: page.run("return window.unbroken") >= 2)
    page.shows(".tile:first-child small", "0.5 fps")


def test_the_verdict_marks_a_stage_only_when_it_matters(site, page):
    site.serve(config(cameras("a", fps=30), "stages: [flip]\noutputs: [null]"))
    page.open(site.url)
    page.shows("#verdict", "Keeping up.")
    page.shows(".node.marked", 0)
    slow = "outputs: [{name: slow, uri: 'gst:identity sleep-time=200000 ! fakesink'}]"
    site.write(config(cameras("a", fps=30), f"stages: [flip]\n{slow}"))
    site.process.send_signal(signal.SIGHUP)
    page.shows("#verdict", 'because "slow" is too slow')
    page.shows(".node.marked.behind b", ["slow"])


def test_a_hidden_tab_catches_up_and_the_stage_stays_chosen(site, page):
    site.serve(config(cameras("old"), "stages: [flip, gray]"))
    page.open(site.url)
    page.choose("#stage", "flip")
    page.click("#show-calibration")
    page.shows("#rig-camera", ["old"], "it.value")
    first = page.command("/window", method="GET")
    page.command("/window", handle=page.command("/window/new", type="tab")["handle"])
    site.serve(config(cameras("new", "newer"), "stages: [gray]"))
    page.command("/window", method="DELETE")
    page.command("/window", handle=first)
    page.shows("#rig-camera", [["new", "newer"]], "[...it.options].map((option) => option.text)")
    page.click("#show-live")
    page.shows(".tile:not(.dark) b", ["new", "newer"])
    site.write(config(cameras("newer"), "stages: [flip, gray]"))
    site.process.send_signal(signal.SIGHUP)
    page.shows(".tile b", ["newer"])
    page.shows("#stage", ["flip"], "it.value")
    page.command("/refresh")
    page.shows("#stage", ["flip"], "it.value")


def test_numbers_are_tuned_beside_the_picture_and_an_incident_is_saved(site, page):
    stage = "{type: resize, name: fit, width: 48, height: 32, per_camera: {b: {height: 16}}}"
    site.serve(config(cameras("a", "b"), f"stages: [{stage}]\nrecord: {{dir: kept}}"), token="t", control=True)
    page.open(site.url + "#token=t")
    page.shows("#numbers", "It differs for b")
    page.type("[name=width]", "64" + ENTER)
    page.shows(PICTURES, [[64, 32], [64, 16]], "[it.naturalWidth, it.naturalHeight]")
    (entry,) = page.shows("#tuning-yaml", "width: 64")
    page.type("[name=width]", "0" + TAB)
    page.shows("#tuning-error", '"width" must be')
    page.shows("[name=width]", ["64"], "it.value")
    page.click("#incident")
    (answer,) = page.shows("#incident-result", "has the folder ")
    assert Path(answer.split("has the folder ")[1]).parent.samefile("kept/incidents")

    site.serve(config(cameras("c", "b"), f"stages:\n{entry}"), token="t")
    page.shows(".tile:not(.dark) b", ["c", "b"])
    page.shows(PICTURES, [[64, 32], [64, 16]], "[it.naturalWidth, it.naturalHeight]")
    assert page.each("#tuning, #incident") == []


def test_an_emptied_number_has_its_default_again(site, page):
    site.serve(config(cameras("a"), "stages: [{type: denoise, sigma: 5}]"), token="t", control=True)
    page.open(site.url + "#token=t")
    page.shows("#tuning-yaml", "sigma: 5")
    page.type("[name=sigma]", BACKSPACE + ENTER)
    page.shows("#tuning-yaml", [False], "it.textContent.includes('sigma')")
    page.shows("[name=sigma]", [""], "it.value")
    page.shows(PICTURES, 1)


def test_any_token_opens_the_page_however_it_is_given(site, page):
    token = "50%25 pä%ß€😀"
    site.serve(config(cameras("a")), token=token + "\n")
    page.open(site.url)
    page.shows("#login", 1)
    page.type("#token", "пароль" + ENTER)
    page.shows("#banner", "That token is wrong")
    page.run("document.getElementById('token').value = arguments[0]", token)
    page.click("#login button")
    page.shows(PICTURES, 1)
    for in_address in (token, urllib.parse.quote(token)):
        page.run("sessionStorage.clear()")
        page.command("/refresh")
        page.shows("#login", 1)
        page.open(f"{site.url}#token={in_address}")
        page.shows(PICTURES, 1)
        page.command("/refresh")
        page.shows(PICTURES, 1)
        assert page.run("return location.href") == site.url


def test_a_token_that_no_client_could_send_is_refused(site):
    site.write(config(cameras("a")), token="two\nlines")
    check = subprocess.run([PROGRAM, "check", "c.yaml"], capture_output=True, text=True)
    assert (check.returncode, "line break" in check.stderr) == (2, True)
