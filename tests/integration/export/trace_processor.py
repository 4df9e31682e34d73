"""Perfetto's own trace processor, spoken to in the messages of its trace_processor.proto."""

import io
import itertools
import json
import subprocess
from pathlib import Path

from support.harness import CACHE, require

APPEND, FINALIZE, QUERY = 1, 2, 3


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def read_varint(stream):
    (byte,) = stream.read(1)
    return byte if byte < 128 else byte & 127 | read_varint(stream) << 7


def read_field(stream):
    tag, value = read_varint(stream), read_varint(stream)
    return tag >> 3, stream.read(value) if tag & 7 == 2 else value


def fields(message):
    stream, found = io.BytesIO(message), {}
    while stream.tell() < len(message):
        found.update([read_field(stream)])
    return found


class TraceProcessor:
    def __init__(self):
        package = require(CACHE / "perfetto/lib", "readers")
        (engine,) = {path.resolve().parent for path in package.glob("**/engine_bundle.js")}
        command = ["node", Path(__file__).with_suffix(".js"), engine]
        self.node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.sequence = itertools.count()

    def close(self):
        self.node.kill()
        self.node.communicate()

    def ask(self, method, arguments=b""):
        self.node.stdin.write(
            field(1, field(1, next(self.sequence)) + field(2, method) + arguments)
        )
        self.node.stdin.flush()
        return self.reply(method)

    def reply(self, method):
        _, message = read_field(self.node.stdout)
        result = fields(fields(message).get(200 + method, b""))
        assert not result.get(2), result[2]
        return result

    def load(self, path):
        """It replaces the last one. Whatever the processor drops or doubts is a failure."""
        self.ask(APPEND, field(101, path.read_bytes()))
        self.ask(FINALIZE)
        assert not self.rows("name, value", "stats where severity != 'info' and value")

    def rows(self, columns, source):
        query = f"select json_array({columns}) from {source}"
        batch, found = fields(self.ask(QUERY, field(103, field(1, query.encode())))[3]), []
        while True:
            found += map(json.loads, batch.get(5, b"").split(b"\0")[:-1])
            if batch.get(6):
                return found
            batch = fields(self.reply(QUERY)[3])
