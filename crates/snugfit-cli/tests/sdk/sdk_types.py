"""Each format's request type, from its provider's official SDK."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import botocore.session
import ollama
from anthropic.types.beta import message_create_params
from botocore.exceptions import ParamValidationError
from botocore.validate import validate_parameters
from google.genai import types as gemini
from ollama._types import ChatRequest
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params
from pydantic import TypeAdapter, ValidationError

Body = dict[str, Any]
Validator = Callable[[Body], None]


def consume(value: object) -> None:
    """Pydantic checks an `Iterable` field only as it is iterated."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | Iterator):
        for element in value:
            consume(element)


def typed_dict(params: type) -> Validator:
    adapter: TypeAdapter[Any] = TypeAdapter(params)
    return lambda body: consume(adapter.validate_python(body))


def validate_gemini(body: Body) -> None:
    for content in body.get("contents", []):
        gemini.Content.model_validate(content)
    if instruction := body.get("systemInstruction") or body.get("system_instruction"):
        gemini.Content.model_validate(instruction)


def bedrock() -> Validator:
    service = botocore.session.get_session().get_service_model("bedrock-runtime")
    shape = service.operation_model("Converse").input_shape
    # On the wire the model's id is in the URL.
    return lambda body: validate_parameters({"modelId": "model", **body}, shape)


def validate_ollama(body: Body) -> None:
    ChatRequest.model_validate(body)
    # The request takes any mapping as a message. The client wraps images like this.
    for message in body.get("messages", []):
        images = [ollama.Image(value=image) for image in message.get("images") or []]
        ollama.Message.model_validate({**message, "images": images})


@cache
def validators() -> dict[str, Validator]:
    return {
        "openai-chat": typed_dict(completion_create_params.CompletionCreateParamsBase),
        "openai-responses": typed_dict(response_create_params.ResponseCreateParamsBase),
        "anthropic": typed_dict(message_create_params.MessageCreateParamsBase),
        "gemini": validate_gemini,
        "bedrock-converse": bedrock(),
        "ollama": validate_ollama,
    }


def fault(format_name: str, body: Body) -> str | None:
    """Why the SDK's type rejects the body, if it does."""
    try:
        validators()[format_name](body)
    except (ValidationError, ParamValidationError) as error:
        return str(error)
    return None
