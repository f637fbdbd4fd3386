"""Serves cameras on loopback until it is ended.

It prints `camera URI CLIP` for each, then `ready`, and then `connection URI` for each client that comes.
"""

import argparse
import contextlib
import signal
import sys
import tempfile
from pathlib import Path

from .clip import numbered_clip
from .script import SETTINGS, Habit, Script
from .server import Camera


def say(line: str) -> None:
    """In one write, since many threads speak."""
    sys.stdout.write(f"{line}\n")
    sys.stdout.flush()


def main() -> None:
    words = ["settings, with their defaults:", *(f"  {name}={value}" for name, value in SETTINGS.items()),
             "", "habits:", *(f"  {habit.word:<18} {habit.value}" for habit in Habit)]
    parser = argparse.ArgumentParser(prog="python3 -m tools.camera", description=__doc__, epilog="\n".join(words),
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cameras", nargs="+", metavar="CAMERA",
                        help="its settings and habits, such as 'port=8554 codec=h265 digest-qop'")
    parser.add_argument("--clips", type=Path, help="a folder that keeps the clips for the next run")
    arguments = parser.parse_args()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as cleanup:
        folder = arguments.clips or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        for text in arguments.cameras:
            try:
                script = Script.parse(text)
                clip = numbered_clip(script, folder)
                camera = Camera(script, clip, on_connection=lambda uri: say(f"connection {uri}"))
            except (ValueError, RuntimeError, OSError) as error:
                parser.error(f"{text}: {error}")
            say(f"camera {camera.uri} {clip.path}")
        say("ready")
        signal.pause()


if __name__ == "__main__":
    main()
