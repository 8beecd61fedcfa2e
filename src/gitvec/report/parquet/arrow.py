"""Describe the columns in Arrow's terms (Message.fbs and Schema.fbs), since Parquet has no list of a fixed size."""

import base64
import struct
from collections.abc import Mapping, Sequence

from flatbuffers import Builder

_INT, _FLOAT, _TEXT, _BOOL, _FIXED_LIST = 2, 3, 5, 6, 16
_SINGLE_PRECISION, _VERSION_5, _SCHEMA_MESSAGE = 1, 4, 1


def arrow_schema(kinds: Mapping[str, type], width: int) -> bytes:
    """Return the value of the key `ARROW:schema`, for the fields of the given kinds and a column `vector`."""
    builder = Builder()

    def table(small: Mapping[int, int], offsets: Mapping[int, int]) -> int:
        # The format is little-endian, so four bytes also serve where a reader takes only the first one or two.
        builder.StartObject(max([*small, *offsets], default=-1) + 1)
        for slot, value in small.items():
            builder.PrependInt32Slot(slot, value, 0)
        for slot, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        return int(builder.EndObject())

    def vector(offsets: Sequence[int]) -> int:
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return int(builder.EndVector())

    def field(name: str, kind: int, settings: Mapping[int, int], children: Sequence[int] = ()) -> int:
        return table({1: True, 2: kind}, {0: builder.CreateString(name), 3: table(settings, {}), 5: vector(children)})

    types: dict[type, tuple[int, dict[int, int]]] = {bool: (_BOOL, {}), int: (_INT, {0: 64, 1: True}), str: (_TEXT, {})}
    fields = [field(name, *types[kind]) for name, kind in kinds.items()]
    fields.append(field("vector", _FIXED_LIST, {0: width}, [field("element", _FLOAT, {0: _SINGLE_PRECISION})]))
    builder.Finish(table({0: _VERSION_5, 1: _SCHEMA_MESSAGE}, {2: table({}, {1: vector(fields)})}))
    message = bytes(builder.Output())
    message += bytes(-len(message) % 8)
    return base64.b64encode(struct.pack("<ii", -1, len(message)) + message)
