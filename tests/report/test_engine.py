"""The chart engine's process."""

import pytest

from evalreport.core.errors import SetupError
from evalreport.core.messages import ENGLISH
from evalreport.report.engine import engine
from evalreport.report.plot import Axis, Layer, Plot


def plot(title, x, y):
    return Plot("", "", Axis(title), Axis(""), [Layer("line", x, y)])


def test_each_plot_gets_its_own_picture_though_together_they_overfill_the_pipes():
    points = [float(point) for point in range(4_000)]
    drawings = {title: engine().draw(plot(title, points, points), ENGLISH) for title in ("one", "two", "three")}
    assert all(f">{title}</text>" in drawing.result(timeout=60) for title, drawing in drawings.items())


def test_a_crash_is_an_error_for_each_waiting_plot_and_the_next_report_starts_afresh():
    fatal = plot("uneven", [0.0, 1.0], [0.0])
    sound, crashing = plot("sound", [0.0, 1.0], [0.0, 1.0]), engine()
    for drawing in [crashing.draw(fatal, ENGLISH), crashing.draw(sound, ENGLISH)]:
        with pytest.raises(SetupError, match="chart engine"):
            drawing.result(timeout=60)
    crashing.stop()
    assert ">sound</text>" in engine().draw(sound, ENGLISH).result(timeout=60)
