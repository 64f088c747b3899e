"""Hooks for boto3's Bedrock client. They edit a body before it is signed."""

from typing import Any, TypeVar

from ._exchange import Call, Guard
from ._native import is_model_call

BedrockClient = TypeVar("BedrockClient")

_CALL = "snugfit_call"


def protect_boto3(client: BedrockClient, **options: Any) -> BedrockClient:
    """Makes a `bedrock-runtime` client fit every call to a model, and returns it.

    The options are as for `http_client`, and replace any given before. A call that cannot fit raises
    `ContextOverflow`.
    """
    guard = Guard(**options)
    meta = client.meta  # type: ignore[attr-defined]
    if (service := meta.service_model.service_name) != "bedrock-runtime":
        raise ValueError(f"expected a client of bedrock-runtime, not of {service}")

    def start(params: dict[str, Any], context: dict[str, Any], **_: object) -> None:
        if is_model_call(params["url_path"]):
            body = params["body"]
            body = body.read() if hasattr(body, "read") else body
            body = params["body"] = body.encode() if isinstance(body, str) else bytes(body)
            call = context[_CALL] = Call(guard, body, meta.endpoint_url, params["url_path"])
            params["body"] = call.outgoing()[0] or body

    hooks = {"before-call": start, "needs-retry": _refit, "after-call": _end, "after-call-error": _end}
    for event, hook in hooks.items():
        name, hook_id = f"{event}.bedrock-runtime", f"snugfit-{event}"
        meta.events.unregister(name, unique_id=hook_id)
        meta.events.register(name, hook, unique_id=hook_id)
    return client


def _refit(response: Any, operation: Any, request_dict: dict[str, Any], **_: object) -> int | None:
    """Shows a reply to the exchange. A number of seconds asks botocore to sign and send again."""
    call: Call | None = request_dict["context"].get(_CALL)
    if call is None or response is None:
        return None
    reply = response[0]
    call.exchange.handle_status(reply.status_code)
    # A stream is the caller's to read.
    if reply.status_code >= 300 or not (operation.has_event_stream_output or operation.has_streaming_output):
        call.exchange.handle_chunk(reply.content)
    if call.exchange.handle_end() != "retry":
        return None
    request_dict["body"] = call.outgoing()[0] or request_dict["body"]
    return 0


def _end(context: dict[str, Any], **_: object) -> None:
    if call := context.get(_CALL):
        call.end()
