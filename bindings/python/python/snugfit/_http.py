"""Transports that run the exchange loop inside a client of httpx2, or of httpx, which it was forked from.

Neither library is imported until it is used: each request says which one it belongs to.
"""

from __future__ import annotations

import copy
import functools
import importlib
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import TYPE_CHECKING, Any

from ._exchange import Call, Guard, Outgoing
from ._native import is_model_call
from ._report import Error

if TYPE_CHECKING:
    from httpx2 import AsyncBaseTransport, AsyncClient, BaseTransport, Client, Request, Response
else:

    class BaseTransport(AbstractContextManager):
        def __exit__(self, *_: object) -> None:
            self.close()

    class AsyncBaseTransport(AbstractAsyncContextManager):
        async def __aexit__(self, *_: object) -> None:
            await self.aclose()


_CREDENTIALS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")
# These describe the bytes on the wire. A fitted body and a decoded reply have others.
_FRAMING = (b"content-length", b"content-encoding", b"transfer-encoding")


def http_client(**options: Any) -> Client:
    """A client for an SDK's `http_client` argument that fits every call to a model.

    The options are those of `fit`, and `observe`, which measures and never cuts.
    """
    library = _installed()
    client: Client = library.Client(limits=_limits(library), follow_redirects=True)
    _wrap_transports(client, Transport(None, **options))
    return client


def async_http_client(**options: Any) -> AsyncClient:
    """Like `http_client`, for an SDK's async client."""
    library = _installed()
    client: AsyncClient = library.AsyncClient(limits=_limits(library), follow_redirects=True)
    _wrap_transports(client, AsyncTransport(None, **options))
    return client


def _wrap_transports(client: Any, wrapper: Transport | AsyncTransport) -> None:
    """A client that is given a transport ignores `HTTPS_PROXY`, so those that it made are wrapped."""

    def wrap(inner: Any) -> Any:
        wrapped = copy.copy(wrapper)
        wrapped._inner = inner
        return wrapped

    client._transport = wrap(client._transport)
    client._mounts = {pattern: inner and wrap(inner) for pattern, inner in client._mounts.items()}


class Transport(BaseTransport):
    """Wraps a transport of httpx2 or httpx. The options are as for `http_client`."""

    def __init__(self, transport: Any, **options: Any) -> None:
        self._inner: BaseTransport = transport
        self._guard = Guard(**options)

    def handle_request(self, request: Request) -> Response:
        if not _calls_model(request):
            return self._inner.handle_request(request)
        call = _call(self._guard, request, request.read())
        try:
            while True:
                reply = _Reply(call, self._inner.handle_request(_fitted(request, call.outgoing())))
                if reply.hold():
                    return reply.response(request, "SyncByteStream")
        except BaseException as error:
            call.end()
            if isinstance(error, Error) and (refusal := _refusal(call, request)):
                return refusal
            raise

    def close(self) -> None:
        self._inner.close()


class AsyncTransport(AsyncBaseTransport):
    """Like `Transport`, for an async client."""

    def __init__(self, transport: Any, **options: Any) -> None:
        self._inner: AsyncBaseTransport = transport
        self._guard = Guard(**options)

    async def handle_async_request(self, request: Request) -> Response:
        from anyio.to_thread import run_sync

        if not _calls_model(request):
            return await self._inner.handle_async_request(request)
        call = _call(self._guard, request, await request.aread())
        try:
            while True:
                fitted = _fitted(request, await call.aoutgoing(run_sync))
                reply = _Reply(call, await self._inner.handle_async_request(fitted))
                if await reply.ahold():
                    return reply.response(request, "AsyncByteStream")
        except BaseException as error:
            call.end()
            if isinstance(error, Error) and (refusal := _refusal(call, request)):
                return refusal
            raise

    async def aclose(self) -> None:
        await self._inner.aclose()


class _Reply:
    """An upstream's reply, decoded and shown to the exchange chunk by chunk as the client reads it."""

    def __init__(self, call: Call, upstream: Response) -> None:
        self._call, self._upstream = call, upstream
        self._held: list[bytes] = []
        self._verdict = call.exchange.handle_status(upstream.status_code)

    def hold(self) -> bool:
        """Reads until there is a verdict, and says whether it is to deliver."""
        self._chunks = self._upstream.iter_bytes()
        try:
            while self._verdict == "hold":
                self._keep(next(self._chunks, None))
        finally:
            if self._verdict != "deliver":
                self._upstream.close()
        return self._verdict == "deliver"

    async def ahold(self) -> bool:
        self._achunks = self._upstream.aiter_bytes()
        try:
            while self._verdict == "hold":
                self._keep(await anext(self._achunks, None))
        finally:
            if self._verdict != "deliver":
                await self._upstream.aclose()
        return self._verdict == "deliver"

    def _keep(self, chunk: bytes | None) -> None:
        if chunk is None:
            self._verdict = self._call.exchange.handle_end()
        else:
            self._held.append(chunk)
            self._verdict = self._call.exchange.handle_chunk(chunk)

    def response(self, request: Request, stream_base: str) -> Response:
        library, upstream = _library(request), self._upstream
        # The client tests a stream's class, and each library has its own.
        stream = _stream_class(getattr(library, stream_base))(self)
        response: Response = library.Response(
            upstream.status_code, headers=_unframed(upstream), stream=stream, extensions=upstream.extensions
        )
        return response

    def __iter__(self) -> Iterator[bytes]:
        yield from self._held
        for chunk in self._chunks:
            self._call.exchange.handle_chunk(chunk)
            yield chunk

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for chunk in self._held:
            yield chunk
        async for chunk in self._achunks:
            self._call.exchange.handle_chunk(chunk)
            yield chunk

    def close(self) -> None:
        self._call.end()
        self._upstream.close()

    async def aclose(self) -> None:
        self._call.end()
        await self._upstream.aclose()


@functools.cache
def _stream_class(base: type) -> Any:
    class Stream(base):  # type: ignore[misc]
        def __init__(self, reply: _Reply) -> None:
            self._reply = reply
            self.close, self.aclose = reply.close, reply.aclose

        def __iter__(self) -> Iterator[bytes]:
            return iter(self._reply)

        def __aiter__(self) -> AsyncIterator[bytes]:
            return aiter(self._reply)

    return Stream


def _installed() -> Any:
    try:
        return importlib.import_module("httpx2")
    except ModuleNotFoundError:
        return importlib.import_module("httpx")


def _limits(library: Any) -> Any:
    """As OpenAI's and Anthropic's SDKs set them, so that the switch does not throttle a caller."""
    return library.Limits(max_connections=1000, max_keepalive_connections=100)


def _library(request: Request) -> Any:
    return importlib.import_module(type(request).__module__.partition(".")[0])


def _calls_model(request: Request) -> bool:
    return request.method == "POST" and is_model_call(request.url.raw_path.decode())


def _call(guard: Guard, request: Request, body: bytes) -> Call:
    credential = "".join(request.headers.get(name, "") for name in _CREDENTIALS)
    return Call(guard, body, request.url.netloc.decode(), request.url.raw_path.decode(), credential)


def _unframed(message: Request | Response) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in message.headers.raw if name.lower() not in _FRAMING]


def _fitted(request: Request, outgoing: Outgoing) -> Request:
    body, beta = outgoing
    if body is None:
        return request
    fitted: Request = _library(request).Request(
        request.method, request.url, headers=_unframed(request), content=body, extensions=request.extensions
    )
    betas = fitted.headers.get_list("anthropic-beta", split_commas=True)
    if beta and beta not in betas:
        fitted.headers["anthropic-beta"] = ",".join([*betas, beta])
    return fitted


def _refusal(call: Call, request: Request) -> Response | None:
    """Answers a refusal as the provider would. An SDK would take an exception for a lost connection."""
    if (reply := call.exchange.error_reply()) is None:
        return None
    status, headers, body = reply
    response: Response = _library(request).Response(status, headers=headers, content=body)
    return response
