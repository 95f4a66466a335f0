"""The processes that draw the charts and print the PDF."""

import contextlib
import os
import subprocess
import sys
import time

import psutil
import pytest

from evalreport.core.errors import SetupError
from evalreport.core.messages import ENGLISH
from evalreport.report.drawing import drawn
from evalreport.report.plot import Axis, Layer, Plot
from evalreport.report.worker import worker


def drawing(title, x=(0.0, 1.0), y=(0.0, 1.0)):
    return worker("drawing").submit(drawn, Plot("", "", Axis(title), Axis(""), [Layer("line", x, y)]), ENGLISH)


def test_each_plot_gets_its_own_picture_though_together_they_overfill_the_pipes():
    points = [float(point) for point in range(4_000)]
    drawings = {title: drawing(title, points, points) for title in ("one", "two", "three")}
    assert all(f">{title}</text>" in picture.result(timeout=60) for title, picture in drawings.items())


def test_an_error_in_one_call_leaves_the_next_alone():
    uneven, sound = drawing("uneven", y=[0.0]), drawing("sound")
    with pytest.raises(RuntimeError, match="ValueError: zip"):
        uneven.result(timeout=60)
    assert ">sound</text>" in sound.result(timeout=60)


def test_a_crash_is_an_error_for_each_waiting_call_and_the_next_report_starts_afresh():
    crashing = worker("drawing")
    for call in [crashing.submit(os._exit, 1), crashing.submit(abs, 1)]:
        with pytest.raises(SetupError, match="chart engine"):
            call.result(timeout=60)
    crashing.stop()
    assert ">sound</text>" in drawing("sound").result(timeout=60)


def test_a_busy_worker_ends_when_its_parent_is_killed():
    code = (
        "import os, time; from evalreport.report.worker import worker; ours = worker('drawing'); "
        "pid = ours.submit(os.getpid); busy = ours.submit(time.sleep, 600); print(pid.result(), flush=True); "
        "busy.result()"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 60
    with contextlib.suppress(psutil.NoSuchProcess):
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
