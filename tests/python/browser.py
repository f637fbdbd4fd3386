"""Headless Chromium over WebDriver, and a camlane for it to look at."""

import json
import os
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import camlane

PROGRAM = Path(camlane.__file__).parents[2] / "camlane"
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
# A proxy in the environment must not be asked for loopback.
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))
BACKSPACE, TAB, ENTER, ESCAPE = "\ue003", "\ue004", "\ue007", "\ue00c"
SELECT_ALL = "\ue009a\ue000"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def until(read, is_right=bool):
    """Returns the first value that is right, and fails with the last if none is."""
    deadline = time.monotonic() + 60
    while not is_right(value := read()):
        assert time.monotonic() < deadline, value
        time.sleep(0.05)
    return value


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Browser:
    def __init__(self, folder):
        port = free_port()
        self.driver = subprocess.Popen(["chromedriver", f"--port={port}", "--silent"])
        self.address = f"http://127.0.0.1:{port}/session"
        until(lambda: is_listening(port))
        wanted = {
            "goog:chromeOptions": {"args": [*FLAGS, f"--user-data-dir={folder}"]},
            "goog:loggingPrefs": {"browser": "SEVERE"},
            "unhandledPromptBehavior": "ignore",
        }
        self.address += "/" + self.command("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def close(self):
        try:
            self.command("", method="DELETE")
        finally:
            self.driver.terminate()
            self.driver.wait()

    def command(self, path, method="POST", **body):
        data = json.dumps(body).encode() if method == "POST" else None
        try:
            with OPENER.open(urllib.request.Request(self.address + path, data, method=method), timeout=90) as answer:
                return json.load(answer)["value"]
        except urllib.error.HTTPError as error:
            raise RuntimeError(f"{path}: {json.load(error)['value']['message']}") from None

    def devtools(self, name, **params):
        return self.command("/goog/cdp/execute", cmd=name, params=params)

    def resize(self, width, height, mobile=False):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=mobile)

    def block(self, *patterns):
        self.devtools("Network.enable")
        self.devtools("Network.setBlockedURLs", urls=patterns)

    def uncaught_errors(self):
        return [line["message"] for line in self.command("/se/log", type="browser") if line["source"] == "javascript"]

    def open(self, url):
        self.command("/url", url=url)

    def run(self, script, *arguments):
        return self.command("/execute/sync", script=script, args=arguments)

    def each(self, selector, expression="it.innerText"):
        """Of the elements that are on show."""
        shown = "[...document.querySelectorAll(arguments[0])].filter((it) => it.getClientRects().length > 0)"
        return self.run(f"return {shown}.map((it) => {expression})", selector)

    def shows(self, selector, wanted, expression="it.innerText"):
        """Waits for that many elements, for that list of values, or for one with that text in it."""
        if isinstance(wanted, int):
            return until(lambda: self.each(selector, expression), lambda values: len(values) == wanted)
        if isinstance(wanted, list):
            return until(lambda: self.each(selector, expression), lambda values: values == wanted)
        return until(lambda: self.each(selector, expression), lambda values: any(wanted in value for value in values))

    def is_in_view(self, selector):
        """Whether a tap on its middle would reach it, with no scrolling."""
        middle = "box.x + box.width / 2, box.y + box.height / 2"
        return self.each(selector, f"((box) => document.elementFromPoint({middle}) === it)(it.getBoundingClientRect())") == [True]

    def element(self, selector):
        (found,) = until(lambda: self.command("/elements", using="css selector", value=selector))[0].values()
        return f"/element/{found}"

    def act_on(self, selector, action, **body):
        """On a busy machine the page may find camlane gone for a moment, and hide or cover the element."""

        def error_of_a_try():
            try:
                self.command(self.element(selector) + action, **body)
            except RuntimeError as error:
                return error

        until(error_of_a_try, lambda error: error is None)

    def click(self, selector):
        self.act_on(selector, "/click")

    def click_at(self, x, y):
        steps = [{"type": "pointerMove", "x": round(x), "y": round(y)}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.command("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def type(self, selector, text):
        self.act_on(selector, "/value", text=SELECT_ALL + text)

    def choose_file(self, selector, path):
        self.act_on(selector, "/value", text=str(Path(path).resolve()))

    def choose(self, selector, text):
        index = until(lambda: self.each(selector, "[...it.options].map((option) => option.text)"), lambda lists: lists and text in lists[0])
        self.click(f"{selector} option:nth-child({index[0].index(text) + 1})")


class Site:
    """camlane on a port of its own, which a restart keeps. Its log has no tables that the page could lean on."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        self.process = None

    def write(self, config, **web):
        web = json.dumps({"listen": f"127.0.0.1:{self.port}", **web}, ensure_ascii=False)
        Path("c.yaml").write_text(f"{config}\nbackend: cpu\nlog: {{interval: 3600}}\nweb: {web}\n", encoding="utf-8")

    def serve(self, config, **web):
        self.stop()
        self.write(config, **web)
        self.process = subprocess.Popen([PROGRAM, "run", "c.yaml"])
        until(lambda: self.process.poll() is not None or is_listening(self.port))
        assert self.process.poll() is None

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
