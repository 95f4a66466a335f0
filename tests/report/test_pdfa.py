"""Reports with every kind of logo are PDF/A-3a, as veraPDF judges, and show the logo in its own colour."""

import io
import subprocess
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
from PIL import Image
from support import TASKS, costs_for, program, table

from evalreport import audit, load
from evalreport.report.assets import data_url

SIZE, RED, GREY = (40, 20), (255, 0, 0), (128, 128, 128)


def encoded(image, kind, **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def svg(content):
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20">{content}</svg>'.encode()


def logos():
    """Each file's content, and the colour of its raster."""
    red = Image.new("RGB", SIZE, RED)
    deep_grey = Image.fromarray(np.full(SIZE[::-1], 0x8080, np.uint16))
    cmyk = encoded(red.convert("CMYK"), "JPEG")
    drawing = (
        '<linearGradient id="g"><stop stop-color="red"/><stop offset="1" stop-opacity="0"/></linearGradient>'
        '<circle r="9" fill="url(#g)" opacity=".5"/><text y="15">Acme</text>'
        '<filter id="f"><feBlend mode="plus-lighter"/></filter>'
        '<rect width="9" height="9" filter="url(#f)" fill="device-cmyk(0 100% .9 0 / 50%)"/>'
    )
    return {
        "rgb.png": (encoded(red, "PNG"), RED),
        "alpha.png": (encoded(Image.new("RGBA", SIZE, (*RED, 200)), "PNG"), RED),
        "palette.png": (encoded(red.convert("P"), "PNG", transparency=0), RED),
        "one-bit.png": (encoded(Image.new("1", SIZE), "PNG"), (0, 0, 0)),
        "grey-alpha.png": (encoded(Image.new("LA", SIZE, (128, 200)), "PNG"), GREY),
        "16-bit.png": (encoded(deep_grey, "PNG"), GREY),
        "16-bit-transparent.png": (encoded(deep_grey, "PNG", transparency=0), GREY),
        "rgb.jpg": (encoded(red, "JPEG", progressive=True), RED),
        "cmyk.jpg": (cmyk, RED),
        "cmyk-broken-profile.jpg": (encoded(red.convert("CMYK"), "JPEG", icc_profile=b"broken"), RED),
        "raster-inside.svg": (svg(f'<image width="40" height="20" href="{data_url("image/jpeg", cmyk)}"/>'), RED),
        "drawing.svg": (svg(drawing), None),
    }


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """A PDF for each task and logo, rendered from a stored result."""
    folder, found = tmp_path_factory.mktemp("pdfa"), {}
    for name, (content, _) in logos().items():
        (folder / name).write_bytes(content)
        for task in TASKS:
            audit(table(task), logo=folder / name, output=folder / "result.json", **costs_for(task))
            found[task, name] = folder / f"{task}-{name}.pdf"
            load(folder / "result.json").write(found[task, name])
    return found


def test_verapdf_accepts_every_report_and_each_shows_its_logo(reports):
    arguments = [program("verapdf"), "--flavour", "3a", "--format", "xml", *reports.values()]
    judged = ElementTree.fromstring(subprocess.run(arguments, capture_output=True).stdout)
    broken = [
        (job.findtext("item/name"), rule.findtext("description"))
        for job in judged.iter("job")
        for rule in job.iter("rule")
    ]
    assert broken == []
    assert [report.get("isCompliant") for report in judged.iter("validationReport")] == ["true"] * len(reports)
    colours = {name: colour for name, (_, colour) in logos().items()}
    for (_, name), report in reports.items():
        rasters, colour = pypdf.PdfReader(report).pages[0].images, colours[name]
        shown = [raster.image.convert("RGB").getpixel((20, 10)) for raster in rasters]
        assert shown == ([pytest.approx(colour, abs=3)] if colour else []), name
