"""A text file, decoded and handed out in blocks of whole lines."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from recsieve_shared import limits
from recsieve_shared.errors import InputError
from recsieve_train.reading.sizes import check_unpacking

BLOCK_CHARACTERS = 8 << 20

_ENCODINGS = "name the file's encoding, as in --encoding cp1252 or --encoding utf-16"


class Text:
    def __init__(self, path: Path, packed: BinaryIO, file: TextIO) -> None:
        self.path = path
        self.lines_read = 0
        self.encoding = file.encoding
        self._packed = packed
        self._file = file
        self._characters_read = 0

    def block(self) -> str:
        """The next few megabytes, or nothing at the end of the file."""
        return self._take(BLOCK_CHARACTERS)

    def line(self) -> str:
        return self._take(0)

    def _take(self, characters: int) -> str:
        text = (self._file.read(characters) + self._file.readline(limits.LINE_CHARACTERS + 1)).removeprefix("\ufeff")
        start = 0
        while len(text) - start > limits.LINE_CHARACTERS:
            if (end := text.rfind("\n", start, start + limits.LINE_CHARACTERS + 1)) < 0:
                raise self._refusal(text[:start], f"is longer than the limit of {limits.LINE_CHARACTERS:,} characters")
            start = end + 1
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise self._refusal(text[: error.start], f"isn't {self.encoding} text; {_ENCODINGS}") from error
        self._characters_read += len(text)
        if self.path.suffix.lower() == ".gz":
            check_unpacking(self.path, self._packed.tell(), self._characters_read)
        if text and not text.endswith("\n"):
            text += "\n"
        self.lines_read += text.count("\n")
        return text

    def _refusal(self, before: str, cause: str) -> InputError:
        line = self.lines_read + before.count("\n") + 1
        return InputError(f"{self.path}, line {line}: {cause}")


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[Text]:
    try:
        "".encode(encoding)
    except LookupError as error:
        raise InputError(f"--encoding {encoding}: no such text encoding; {_ENCODINGS}") from error
    try:
        with path.open("rb") as packed:
            unpacked = _unzipped(path, packed) if path.suffix.lower() == ".gz" else packed
            # Bytes that don't decode pass as surrogates, so that the message can name their line.
            yield Text(path, packed, io.TextIOWrapper(unpacked, encoding, errors="surrogateescape"))
    except UnicodeError as error:
        raise InputError(f"{path}: isn't {encoding} text; {_ENCODINGS}") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: can't be read: {getattr(error, 'strerror', None) or error}") from error


def _unzipped(path: Path, packed: BinaryIO) -> gzip.GzipFile:
    """Its start is measured first, since unpacking is far quicker than reading rows."""
    unpacked = gzip.GzipFile(fileobj=packed)
    length = unpacked.seek(limits.ALWAYS_UNPACKED_BYTES + 1)
    check_unpacking(path, packed.tell(), length)
    unpacked.seek(0)
    return unpacked
