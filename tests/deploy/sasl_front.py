"""Stands in front of a broker, and lets through only those who log in with SASL."""

import asyncio
import hashlib
import hmac
import secrets
import struct
from base64 import b64decode, b64encode
from contextlib import suppress

HANDSHAKE, VERSIONS, AUTHENTICATE = 17, 18, 36
UNSUPPORTED, REFUSED = 33, 58
ROUNDS = 4096


class Front:
    def __init__(self, broker_port, mechanism, user, password):
        self.port, self.mechanism = broker_port, mechanism
        self.user, self.password = user.encode(), password.encode()
        self.admitted = 0

    async def __call__(self, reader, writer):
        answers, broker = await asyncio.open_connection("127.0.0.1", self.port)
        answering = asyncio.create_task(_copy(answers, writer))
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                if self.mechanism is None or await self._log_in(reader, writer, broker):
                    self.admitted += 1
                    await _copy(reader, broker)
        finally:
            answering.cancel()
            broker.close()
            writer.close()

    async def _log_in(self, reader, writer, broker):
        exchange = self._plain() if self.mechanism == "PLAIN" else self._scram()
        next(exchange)
        while True:
            size = await reader.readexactly(4)
            request = await reader.readexactly(int.from_bytes(size))
            key, version, number, name_length = struct.unpack_from(">hhih", request)
            body, verdict = request[10 + max(name_length, 0) :], None
            if key == VERSIONS:
                broker.write(size + request)
                continue
            if key == HANDSHAKE:
                name = self.mechanism.encode()
                error = 0 if body[2:] == name else UNSUPPORTED
                answer = struct.pack(">hih", error, 1, len(name)) + name
            elif key == AUTHENTICATE:
                said, verdict = exchange.send(body[4:])
                answer = struct.pack(">hhi", REFUSED if verdict is False else 0, -1, len(said))
                answer += said + bytes(8 if version else 0)  # the login never expires
            else:
                return False
            writer.write(struct.pack(">ii", len(answer) + 4, number) + answer)
            if verdict is not None:
                return verdict

    def _plain(self):
        """RFC 4616. Each step yields an answer and, at the end, the verdict."""
        _, *given = (yield).split(b"\0")
        yield b"", given == [self.user, self.password]

    def _scram(self):
        """RFC 5802."""
        digest = self.mechanism.removeprefix("SCRAM-").replace("-", "").lower()
        first = (yield).split(b",", 2)[2]
        hello, salt = dict(part.split(b"=", 1) for part in first.split(b",")), secrets.token_bytes()
        nonce = hello[b"r"] + secrets.token_hex().encode()
        challenge = b"r=%s,s=%s,i=%d" % (nonce, b64encode(salt), ROUNDS)
        final, proof = (yield challenge, None).split(b",p=")

        salted = hashlib.pbkdf2_hmac(digest, self.password, salt, ROUNDS)
        theirs, ours = (hmac.digest(salted, k, digest) for k in (b"Client Key", b"Server Key"))
        talk = b",".join([first, challenge, final])
        signature = hmac.digest(hashlib.new(digest, theirs).digest(), talk, digest)
        right = bytes(a ^ b for a, b in zip(theirs, signature, strict=True))
        if (hello[b"n"], b64decode(proof)) == (self.user, right):
            yield b"v=" + b64encode(hmac.digest(ours, talk, digest)), True
        yield b"", False


async def _copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
