"""A client of the gateway, for requests that are safe to repeat."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, BinaryIO

import httpx

from sessionlens_common.errors import Unavailable, UserError
from sessionlens_common.retry import persevere


class Refused(UserError):
    """The gateway understood, and said no."""

    def __init__(self, answer: httpx.Response) -> None:
        self.status = answer.status_code
        is_ours = answer.headers.get("content-type") == "application/json"
        detail = answer.json().get("detail") if is_ours else None
        super().__init__(detail or f"the server answered {self.status} {answer.reason_phrase}")


class Gateway:
    def __init__(self, url: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise UserError(f"the gateway's address must start with http:// or https://, not {url}")
        # No proxy from the environment: speech goes to the gateway and nowhere else.
        self.http = httpx.AsyncClient(
            base_url=url,
            timeout=httpx.Timeout(60, read=600),
            trust_env=False,
            verify=ssl.create_default_context(),
        )

    async def log_in(self, token: str | None, name: str | None, password: str | None) -> None:
        """Fails at once where later calls would wait, since a wrong address never comes right."""
        try:
            if name is not None:
                login = {"name": name, "password": password}
                token = (await self._once("POST", "/login", login))["token"]
            if not token or not token.isascii():
                raise UserError("set SESSIONLENS_TOKEN, or log in with --user NAME")
            self.http.headers["Authorization"] = f"Bearer {token.strip()}"
            await self._once("GET", "/me")
        except Unavailable as fault:
            fix = "start it with `sessionlens serve`, or set SESSIONLENS_URL"
            raise UserError(f"cannot reach {fault} at {self.http.base_url}: {fix}") from None

    async def call(self, method: str, path: str, body: object = None) -> Any:
        return await persevere("client", lambda: self._once(method, path, body))

    async def upload(self, path: str, query: dict[str, str], file: Path) -> None:
        async def parts() -> AsyncIterator[bytes]:
            with file.open("rb") as source:
                while part := await asyncio.to_thread(source.read, 2**20):
                    yield part

        await persevere("client", lambda: self._once("PUT", path, params=query, content=parts()))

    async def download(self, path: str, query: dict[str, str], out: BinaryIO) -> None:
        async with self._request("GET", path, params=query) as answer:
            async for part in answer.aiter_bytes():
                out.write(part)

    async def _once(self, method: str, path: str, body: object = None, **more: Any) -> Any:
        async with self._request(method, path, json=body, **more) as answer:
            return answer.json() if await answer.aread() else None

    @asynccontextmanager
    async def _request(self, method: str, path: str, **more: Any) -> AsyncIterator[httpx.Response]:
        try:
            async with self.http.stream(method, path, **more) as answer:
                if answer.status_code in (502, 503, 504):
                    raise Unavailable(f"the gateway ({answer.status_code})")
                if not answer.is_success:
                    await answer.aread()
                    raise Refused(answer)
                yield answer
        except httpx.TransportError as error:
            raise Unavailable(f"the gateway ({type(error).__name__})") from None
