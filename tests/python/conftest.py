import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(os.environ.get("CAMLANE_SOURCE") or Path(__file__).parents[2])
# As the manual advises, so that a stream that is made slow holds up no other.
os.environ["CUDA_DEVICE_MAX_CONNECTIONS"] = "32"


def skip_unless(present, what, variable):
    """Skips the test if something is missing, or fails it where `variable` says that nothing may be."""
    if present:
        return
    if os.environ.get(variable, "") not in ("", "0", "false"):
        pytest.fail(f"{what} is required here")
    pytest.skip(f"it needs {what}")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("camlane._stalls.RAISE_AFTER_S", 0.05)
    monkeypatch.setattr("camlane._stalls.WARN_AFTER_S", 0.3)


@pytest.fixture
def examples():
    return SOURCE / "api/examples"


@pytest.fixture
def detector_data():
    folder = Path(os.environ.get("CAMLANE_TEST_DATA") or SOURCE / "../shared/data") / "detector"
    skip_unless(folder.exists(), "the test data", "CI")
    return folder.resolve()


@pytest.fixture
def frames_in():
    """Counts a video's frames with FFmpeg."""
    skip_unless(shutil.which("ffprobe"), "ffprobe", "CI")

    def count(path):
        entries = ["-count_frames", "-show_entries", "stream=nb_read_frames", "-of", "csv=p=0"]
        probe = subprocess.run(["ffprobe", "-v", "error", *entries, path], capture_output=True, text=True)
        assert (probe.returncode, probe.stderr) == (0, "")
        return int(probe.stdout)

    return count


@pytest.fixture
def python():
    """Starts this interpreter with the package that is being tested, and ends what is left of it."""
    import camlane

    paths = [str(Path(camlane.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    started = []

    def start(*arguments):
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([sys.executable, *arguments], env=environment, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def torch():
    """PyTorch, on a GPU that this build can use."""
    import camlane

    has_gpu = camlane.Pipeline.parse("cameras: [{uri: 'test://'}]").on_gpu
    skip_unless(has_gpu, "a GPU", "CAMLANE_REQUIRE_GPU")
    try:
        import torch
    except ImportError:
        torch = None
    skip_unless(torch and torch.cuda.is_available(), "PyTorch with CUDA", "CAMLANE_REQUIRE_GPU")
    return torch


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    from browser import Browser

    skip_unless(shutil.which("chromedriver"), "chromedriver", "CI")
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def site():
    from browser import Site

    site = Site()
    yield site
    site.stop()


@pytest.fixture
def page(chromium, site, tmp_path):
    """A desktop's browser that downloads to saved/. A script of the page must not throw."""
    chromium.resize(1280, 800)
    chromium.block()
    chromium.devtools("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path / "saved"))
    yield chromium
    errors = chromium.uncaught_errors()
    chromium.open("about:blank")
    # A later test may be given the same port.
    chromium.devtools("Storage.clearDataForOrigin", origin=site.url.rstrip("/"), storageTypes="local_storage")
    assert errors == []


@pytest.fixture
def virtual_rig():
    return SOURCE / "configs/virtual-rig"
