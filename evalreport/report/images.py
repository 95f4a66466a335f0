"""Puts an image into the colours that PDF/A can hold: eight bits a channel, in grey or sRGB."""

import contextlib
import io
import re

from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

_CMYK_COLOUR = re.compile(rb"device-cmyk\(" + rb"[\s,]*(\d*\.?\d+%?)(?![\d.])" * 4 + rb"([^()]*)\)", re.IGNORECASE)
_BLEND_THAT_PDF_LACKS = re.compile(rb"""(?<=mode=["'])plus-(lighter|darker)""")


def for_pdf(content: bytes) -> bytes:
    """A CMYK or 16-bit grey image as a PNG, an SVG without CMYK or a blend that PDF lacks, and other content as it is.

    PDF/A forbids CMYK beside an sRGB output intent, and WeasyPrint garbles 16-bit grey.
    """
    if content.startswith(b"<svg"):  # as each chart does; Pillow would load all its formats before it gave up
        return _svg_for_pdf(content)
    try:
        image = Image.open(io.BytesIO(content))
    except UnidentifiedImageError:
        return _svg_for_pdf(content) if b"<svg" in content else content
    if image.mode == "CMYK":
        converted = _from_cmyk(ImageOps.exif_transpose(image))
    elif image.mode.startswith("I"):
        converted = _from_deep_grey(ImageOps.exif_transpose(image))
    else:
        return content
    converted.save(png := io.BytesIO(), "PNG", icc_profile=None)
    return png.getvalue()


def _svg_for_pdf(content: bytes) -> bytes:
    return _BLEND_THAT_PDF_LACKS.sub(b"normal", _CMYK_COLOUR.sub(_as_rgb, content))


def _as_rgb(colour: re.Match[bytes]) -> bytes:
    """A `device-cmyk()` colour by the naive conversion of CSS Color 5, with its opacity kept."""
    *inks, black = (float(ink[:-1]) / 100 if ink.endswith(b"%") else float(ink) for ink in colour.groups()[:4])
    red, green, blue = (round(255 * (1 - ink) * (1 - black)) for ink in inks)
    return b"rgb(%d %d %d%s)" % (red, green, blue, colour[5])


def _from_cmyk(image: Image.Image) -> Image.Image:
    """By the image's own colour profile, where it has a sound one."""
    if profile := image.info.get("icc_profile"):
        with contextlib.suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            if converted := ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB"):
                return converted
    return image.convert("RGB")


def _from_deep_grey(image: Image.Image) -> Image.Image:
    """Scales the levels, which Pillow's own conversion would clip to white."""
    import numpy as np

    levels = np.asarray(image)
    grey = Image.fromarray((levels >> 8).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(levels != image.info["transparency"]))
    return grey
