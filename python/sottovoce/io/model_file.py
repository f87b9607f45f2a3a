"""The one file format of every model: a header, named float32 matrices and a checksum.

docs/formats.md describes it. It holds numbers only, so loading it runs no code.
"""

import struct
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sottovoce import checks
from sottovoce.checks import AnyPath, Floats
from sottovoce.io import files
from sottovoce.stft import frame_sizes

VERSION = 1
MAX_BYTES = 1 << 28
MAX_ARRAYS = 256
_MAGIC = b"SOTTOVOC"
_KINDS = {1: "speech", 2: "lips"}
_HEADER = struct.Struct("<8s6I")
_ARRAY = struct.Struct("<24s2I")
_CHECKSUM = struct.Struct("<I")


@dataclass(frozen=True, eq=False)
class ModelFile:
    kind: str  #: "speech" or "lips"
    rate: int
    window: int
    hop: int
    arrays: Mapping[str, Floats]  #: two-dimensional

    def to_bytes(self) -> bytes:
        kind = next(number for number, name in _KINDS.items() if name == self.kind)
        sizes = self.rate, self.window, self.hop, len(self.arrays)
        body = _HEADER.pack(_MAGIC, VERSION, kind, *sizes) + b"".join(
            _ARRAY.pack(name.encode("ascii"), *array.shape) + array.astype("<f4").tobytes()
            for name, array in self.arrays.items()
        )
        return body + _CHECKSUM.pack(zlib.crc32(body))

    def save(self, path: AnyPath) -> None:
        with files.atomic(path) as partial:
            partial.write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: AnyPath, kind: str | None = None) -> "ModelFile":
        """Reads and checks a file, which must hold a model of ``kind`` if that is given."""
        with Path(path).open("rb") as file:
            data = file.read(len(_MAGIC))
            if data != _MAGIC:
                raise ValueError(f"{path} is not a sottovoce model.")
            if Path(path).stat().st_size > MAX_BYTES:
                raise ValueError(f"{path} is larger than a model's limit of {MAX_BYTES >> 20} MB.")
            data += file.read()
        try:
            model = cls._parse(data)
        except (ValueError, struct.error) as error:
            raise ValueError(f"{path} cannot be loaded: {error}") from None
        if kind not in (None, model.kind):
            raise ValueError(f"{path} is a {model.kind} model, but a {kind} model is needed here.")
        return model

    @classmethod
    def _parse(cls, data: bytes) -> "ModelFile":
        if len(data) < _HEADER.size + _CHECKSUM.size:
            raise ValueError("it is truncated.")
        _, version, kind, rate, window, hop, count = _HEADER.unpack_from(data)
        if version > VERSION:
            raise ValueError(
                f"its format, {version}, is newer than this release's {VERSION}. Upgrade sottovoce."
            )
        body = memoryview(data)[: -_CHECKSUM.size]
        if (zlib.crc32(body),) != _CHECKSUM.unpack_from(data, len(body)):
            raise ValueError("it is truncated or corrupt, as its checksum does not match.")
        if version < 1 or kind not in _KINDS or count > MAX_ARRAYS:
            raise ValueError("its header is corrupt.")

        arrays: dict[str, Floats] = {}
        offset = _HEADER.size
        for _ in range(count):
            padded_name, rows, columns = _ARRAY.unpack_from(body, offset)
            name = padded_name.rstrip(b"\0").decode("ascii")
            offset += _ARRAY.size
            if offset + 4 * rows * columns > len(body) or not name.isidentifier() or name in arrays:
                raise ValueError(f"its array {name!r} is corrupt.")
            values = np.frombuffer(body, "<f4", rows * columns, offset).reshape(rows, columns)
            arrays[name] = checks.real_array(values, f"its array {name!r}")
            offset += values.nbytes
        if offset != len(body):
            raise ValueError("it has bytes that belong to no array.")
        return cls(_KINDS[kind], checks.rate(rate), *frame_sizes(rate, window, hop), arrays)
