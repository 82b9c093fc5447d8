"""Records as a zip of JSON and .npy members. Nothing is pickled, and reading imports nothing."""

import io
import json
import zipfile
from collections.abc import Callable, Collection, Mapping
from typing import IO, Any

import numpy as np

from mcstudio.core.records import Record


class UnknownRecord(ValueError):
    """The archive holds a type that no loaded plugin defines in that shape."""


def write(file: IO[bytes], parts: Mapping[str, Any]) -> None:
    arrays: dict[int, tuple[str, Any]] = {}

    def encoded(value: Any) -> Any:
        if isinstance(value, np.generic):
            return {"scalar": value.dtype.str, "value": value.item()}
        if isinstance(value, np.ndarray):
            if value.dtype.kind in "OT":
                return {"texts": value.tolist()}
            return {"array": arrays.setdefault(id(value), (f"{len(arrays)}.npy", value))[0]}
        if isinstance(value, Record):
            fields = {name: encoded(item) for name, item in vars(value).items() if name not in value.unstored}
            return {"record": value.stored_name(), "fields": fields}
        if isinstance(value, Mapping):
            return {"dict": {key: encoded(item) for key, item in value.items()}}
        if isinstance(value, list):
            return {"list": [encoded(item) for item in value]}
        return [encoded(item) for item in value] if isinstance(value, tuple) else value

    with zipfile.ZipFile(file, "w") as archive:
        for name, part in parts.items():
            archive.writestr(f"{name}.json", json.dumps(encoded(part)))
        for name, array in arrays.values():
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    arrays.clear()  # `encoded` is in a cycle, which would hold them until the next collection.


def record(name: str, fields: dict[str, Any]) -> Record:
    try:
        return Record.types[name](**fields)
    except (KeyError, TypeError):
        raise UnknownRecord(name) from None


def read(
    file: IO[bytes],
    part: str,
    make_record: Callable[[str, dict[str, Any]], Record] = record,
    without: Collection[str] = (),
) -> Any:
    """One part; if it is a dict, `without` these keys. The zip's checksums make damage an error."""
    with zipfile.ZipFile(file) as archive:
        # We never compress, so a small file cannot unpack into a huge one.
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise ValueError("it has been repacked")
        found = json.loads(archive.read(f"{part}.json"))
        for key in without:
            found["dict"].pop(key, None)
        return _Decoder(archive, make_record).decoded(found)


class _Decoder:
    """A recursive closure would be a cycle, and would hold the zip and its arrays until a collection."""

    def __init__(
        self, archive: zipfile.ZipFile, make_record: Callable[[str, dict[str, Any]], Record]
    ) -> None:
        self._archive, self._make_record = archive, make_record
        self._arrays: dict[str, Any] = {}

    def decoded(self, value: Any) -> Any:
        match value:
            case list():
                return tuple(self.decoded(item) for item in value)
            case {"scalar": dtype, "value": item}:
                return np.dtype(dtype).type(item)
            case {"texts": texts}:
                return np.array(texts, dtype=object)
            case {"array": name}:
                return self._array(name)
            case {"record": name, "fields": fields}:
                return self._make_record(name, self.decoded({"dict": fields}))
            case {"dict": items}:
                return {key: self.decoded(item) for key, item in items.items()}
            case {"list": items}:
                return [self.decoded(item) for item in items]
        return value

    def _array(self, name: str) -> Any:
        if name not in self._arrays:
            with self._archive.open(name) as member:
                self._arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
                member.read()  # The checksum is compared only at the end.
        return self._arrays[name]


def to_bytes(value: Any) -> bytes:
    file = io.BytesIO()
    write(file, {"value": value})
    return file.getvalue()


def from_bytes(data: bytes) -> Any:
    return read(io.BytesIO(data), "value")
