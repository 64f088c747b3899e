import io
import json
from typing import Any

import boto3
import pytest
import snugfit
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from samples import chat
from upstream import Received, Upstream

MODEL = "anthropic.claude-sonnet-4-6"
MESSAGES = [{"role": said["role"], "content": [{"text": said["content"]}]} for said in chat()]
REPLY = {"stopReason": "end_turn", "usage": {"inputTokens": 900}}


def protected(upstream: Upstream, **options: Any) -> Any:
    session = boto3.Session("test", "test", region_name="us-east-1")
    return snugfit.protect_boto3(session.client("bedrock-runtime", endpoint_url=upstream.url), **options)


def is_signed(sent: Received, upstream: Upstream) -> bool:
    authorization = sent.headers["authorization"]
    names = authorization.split("SignedHeaders=")[1].split(",")[0].split(";")
    request = AWSRequest(
        "POST", upstream.url + sent.path, {name: sent.headers[name] for name in names}, sent.body
    )
    request.context["timestamp"] = sent.headers["x-amz-date"]
    auth = SigV4Auth(Credentials("test", "test"), "bedrock", "us-east-1")
    return authorization.endswith(
        auth.signature(auth.string_to_sign(request, auth.canonical_request(request)), request)
    )


def test_the_signature_covers_the_fitted_body(upstream: Upstream) -> None:
    reports: list[snugfit.Report] = []
    upstream.reply(REPLY)
    protected(upstream, budget=1500, on_report=reports.append).converse(modelId=MODEL, messages=MESSAGES)
    [sent] = upstream.received
    assert b"[snugfit:" in sent.body and is_signed(sent, upstream)
    assert [report.used for report in reports] == [900]


def test_an_overflow_upstream_is_refitted_and_signed_again(upstream: Upstream) -> None:
    refusal = {"message": "prompt is too long: 5600 tokens > 4096 maximum"}
    upstream.reply(refusal, 400, {"x-amzn-errortype": "ValidationException"})
    upstream.reply(REPLY)
    protected(upstream).converse(modelId=MODEL, messages=MESSAGES, inferenceConfig={"maxTokens": 100})
    assert [b"[snugfit:" in sent.body for sent in upstream.received] == [False, True]
    assert is_signed(upstream.received[1], upstream)


def test_a_streamed_body_is_left_for_the_caller(upstream: Upstream) -> None:
    upstream.reply(REPLY)
    body = json.dumps({"anthropic_version": "bedrock-2023-05-31", "max_tokens": 100, "messages": chat()})
    reply = protected(upstream, budget=1500).invoke_model(modelId=MODEL, body=io.BytesIO(body.encode()))
    assert json.load(reply["body"]) == REPLY and b"[snugfit:" in upstream.received[0].body


def test_novas_own_body_is_fitted(upstream: Upstream) -> None:
    upstream.reply(REPLY)
    body = json.dumps({"schemaVersion": "messages-v1", "messages": MESSAGES})
    protected(upstream, budget=1500).invoke_model(modelId="us.amazon.nova-pro-v1:0", body=body)
    assert b"[snugfit:" in upstream.received[0].body


def test_later_options_replace_earlier_ones(upstream: Upstream) -> None:
    client = snugfit.protect_boto3(protected(upstream, budget=1500), budget=1500, strict=True)
    with pytest.raises(snugfit.ContextOverflow):
        client.converse_stream(modelId=MODEL, messages=MESSAGES)
    assert not upstream.received
