"""The part of Thrift's compact protocol that Parquet's headers use."""

from typing import TypeAlias


class Long(int):
    """A number that its field declares as 64 bits wide. A plain `int` has 32."""


Value: TypeAlias = "int | bytes | list[Value] | Struct"
Struct: TypeAlias = dict[int, Value]
"""Each field's value by its id. The ids rise, each by less than 16."""

_TYPES = {int: 5, Long: 6, bytes: 8, list: 9, dict: 12}
_SHORT_LIST = 15


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def encode(value: Value) -> bytes:
    """No number may be negative."""
    if isinstance(value, int):
        return varint(2 * value)
    if isinstance(value, bytes):
        return varint(len(value)) + value
    if isinstance(value, list):
        head = bytes([min(len(value), _SHORT_LIST) << 4 | _TYPES[type(value[0]) if value else dict]])
        return head + (varint(len(value)) if len(value) >= _SHORT_LIST else b"") + b"".join(map(encode, value))
    fields = [
        bytes([(number - previous) << 4 | _TYPES[type(field)]]) + encode(field)
        for previous, (number, field) in zip([0, *value], value.items(), strict=False)
    ]
    return b"".join(fields) + b"\0"
