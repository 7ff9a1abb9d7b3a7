import os
import shutil
import subprocess

import pytest
from support import PROJECT


@pytest.fixture
def workshop(tmp_path):
    """A folder outside the checkout, with a copy of the examples."""
    shutil.copytree(PROJECT / "examples", tmp_path / "examples")
    return tmp_path


@pytest.fixture(scope="session")
def screen(tmp_path_factory):
    """An X server's DISPLAY, and the file in which it keeps its pixels."""
    folder = tmp_path_factory.mktemp("screen")
    ours, theirs = os.pipe()
    command = ["Xvfb", "-displayfd", str(theirs), "-screen", "0", "600x600x24", "-fbdir", folder, "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-nocursor", "-noreset"], pass_fds=[theirs]) as server:
        os.close(theirs)
        with open(ours) as pipe:
            number = int(pipe.readline())
        yield f":{number}", folder / "Xvfb_screen0"
        server.terminate()
