"""Bytes to UTF-8, in blocks of whole records."""

from collections.abc import Callable, Iterator
from typing import BinaryIO

from evalreport.core import limits
from evalreport.core.errors import InputError

Opener = Callable[[], BinaryIO]
BLOCK_BYTES = 1 << 23


class LongLineError(InputError):
    @classmethod
    def of(cls, name: str) -> "LongLineError":
        limit = limits.LINE_BYTES >> 20
        return cls(f"{name}: has a line of over {limit} MB, the limit. Give a table with one row on each line.")


def to_utf8(data: bytes, name: str, encoding: str | None) -> bytes:
    """A byte-order mark decides; else valid UTF-8 is UTF-8, and the rest is Windows-1252."""
    if not encoding and data.isascii():
        return data
    from bs4.dammit import UnicodeDammit

    found = UnicodeDammit(data, [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"])
    if found.contains_replacement_characters or (encoding and len(found.tried_encodings) > 1):
        raise InputError(f"{name}: is not text in {encoding or 'a usual encoding'}. Name its encoding with --encoding.")
    return (found.unicode_markup or "").removeprefix("\ufeff").encode()


def whole_text(opener: Opener, name: str, encoding: str | None, breaks: bytes = b"\r\n") -> bytes:
    """All of a file. A stretch of the longest line allowed must hold one of the `breaks`."""
    chunks = []
    with opener() as file:
        while chunk := file.read(limits.LINE_BYTES):
            if len(chunk) == limits.LINE_BYTES and not any(byte in chunk for byte in breaks):
                raise LongLineError.of(name)
            chunks.append(chunk)
    return to_utf8(b"".join(chunks), name, encoding)


def text_blocks(
    opener: Opener, name: str, encoding: str | None, size: int | None = None, quotes_span_lines: bool = True
) -> Iterator[bytes]:
    """Blocks of about `size` bytes that end at a line's end, outside any quoted field."""
    size = size or BLOCK_BYTES
    with opener() as file:
        block = file.read(size)
        if b"\0" in block[:200] or (b"\n" not in block and b"\r" in block):
            text = whole_text(opener, name, encoding)  # UTF-16 and old Mac text have no plain line feed to cut at
            yield text if b"\n" in text else text.replace(b"\r", b"\n")
            return
        while block:
            block += _line(file, name)
            if quotes_span_lines and b'"' in block and block.count(b'"') % 2:
                block += _rest_of_quote(file, name)
            yield to_utf8(block, name, encoding)
            block = file.read(size)


def _rest_of_quote(file: BinaryIO, name: str) -> bytes:
    """The lines up to the one that closes an open quote. One that stays open for longer than a line may be is stray."""
    lines, length = [], 0
    while length < limits.LINE_BYTES and (line := _line(file, name)):
        lines.append(line)
        length += len(line)
        if line.count(b'"') % 2:
            break
    return b"".join(lines)


def _line(file: BinaryIO, name: str) -> bytes:
    if len(line := file.readline(limits.LINE_BYTES)) == limits.LINE_BYTES:
        raise LongLineError.of(name)
    return line
