"""Calls on a metastore in Thrift's binary protocol, for what no statement of Hive's can set up.

A struct is a dict by field id. What is read keeps its types, so that it can be changed and sent back.
"""

import socket
import struct
from typing import Any, BinaryIO, NamedTuple

STRING, STRUCT, MAP, LIST = 11, 12, 13, 15
NUMBERS = {2: ">?", 3: ">b", 4: ">d", 6: ">h", 8: ">i", 10: ">q"}


class Typed(NamedTuple):
    kind: int
    value: Any
    # Those of a list's items, or of a map's keys and values.
    inner: tuple[int, ...] = ()


def long(value: int) -> Typed:
    return Typed(10, value)


def typed(value: Any) -> Typed:
    if isinstance(value, Typed):
        return value
    if isinstance(value, list):
        return Typed(LIST, [[typed(item)] for item in value], (typed(value[0]).kind,))
    return Typed({bool: 2, int: 8, str: STRING, dict: STRUCT}[type(value)], value)


def encode(given: Any) -> bytes:
    kind, value, inner = typed(given)
    if kind in NUMBERS:
        return struct.pack(NUMBERS[kind], value)
    if kind == STRING:
        return struct.pack(">i", len(value.encode())) + bytes(value.encode())
    if kind == STRUCT:
        return b"".join(struct.pack(">bh", typed(at).kind, key) + encode(at) for key, at in value.items()) + b"\0"
    return bytes(inner) + struct.pack(">i", len(value)) + b"".join(encode(part) for item in value for part in item)


def decode(stream: BinaryIO, kind: int) -> Typed:
    if kind in NUMBERS:
        return Typed(kind, struct.unpack(NUMBERS[kind], stream.read(struct.calcsize(NUMBERS[kind])))[0])
    if kind == STRING:
        return Typed(kind, stream.read(decode(stream, 8).value).decode())
    if kind == STRUCT:
        fields = {}
        while field_kind := stream.read(1)[0]:
            key = decode(stream, 6).value
            fields[key] = decode(stream, field_kind)
        return Typed(kind, fields)
    inner = tuple(stream.read(2 if kind == MAP else 1))
    return Typed(kind, [[decode(stream, part) for part in inner] for _ in range(decode(stream, 8).value)], inner)


def call(port: int, method: str, *arguments: Any) -> Any:
    """The method's value, or None if it has none."""
    with socket.create_connection(("127.0.0.1", port)) as connection, connection.makefile("rb") as stream:
        connection.sendall(b"\x80\x01\0\x01" + encode(method) + encode(0) + encode(dict(enumerate(arguments, 1))))
        *_, result = (decode(stream, kind).value for kind in (8, STRING, 8, STRUCT))
    assert set(result) <= {0}, result
    return result[0].value if result else None
