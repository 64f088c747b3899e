//! A call as a span, in OTLP's JSON encoding.

use std::time::{SystemTime, UNIX_EPOCH};

use hyper::Uri;
use serde_json::{Value, json};
use snugfit::{Attribute, Format};

use super::bounded;
use crate::{Ending, FinishedCall};

const KIND_CLIENT: u8 = 3;
const STATUS_ERROR: u8 = 2;

/// `gen_ai.provider.name`, by the end of a host's name. A format does not tell, as many hosts share one.
const PROVIDERS: &[(&str, &str)] = &[
    ("api.openai.com", "openai"),
    ("api.anthropic.com", "anthropic"),
    (".openai.azure.com", "azure.ai.openai"),
    ("generativelanguage.googleapis.com", "gcp.gemini"),
    ("aiplatform.googleapis.com", "gcp.vertex_ai"),
    ("api.deepseek.com", "deepseek"),
    ("api.groq.com", "groq"),
    ("api.mistral.ai", "mistral_ai"),
    ("api.x.ai", "x_ai"),
];

/// What a W3C `traceparent` header says.
#[derive(Debug, PartialEq)]
struct Parent<'a> {
    trace: &'a str,
    span: &'a str,
    is_sampled: bool,
}

impl<'a> Parent<'a> {
    fn parse(header: &'a str) -> Option<Self> {
        let mut fields = header.split('-');
        let mut hex = |digits| {
            let is_hex = |field: &str| field.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
            fields.next().filter(|field| field.len() == digits && is_hex(field))
        };
        let (version, trace, span, flags) = (hex(2)?, hex(32)?, hex(16)?, hex(2)?);
        let is_set = |id: &str| id.bytes().any(|digit| digit != b'0');
        // Later versions may add fields.
        let is_valid = version != "ff" && (version != "00" || fields.next().is_none());
        let is_sampled = u8::from_str_radix(flags, 16).ok()? & 1 == 1;
        (is_valid && is_set(trace) && is_set(span)).then_some(Self { trace, span, is_sampled })
    }
}

/// `None` if the caller's trace is not sampled. `ids` are random, for a new trace and for the span.
pub(super) fn span(call: &FinishedCall<'_>, ids: (u128, u64)) -> Option<Value> {
    let parent = call.traceparent.and_then(Parent::parse);
    if parent.as_ref().is_some_and(|parent| !parent.is_sampled) {
        return None;
    }
    let operation = if call.format == Format::Gemini { "generate_content" } else { "chat" };
    let model = call.report.and_then(|report| report.model.as_deref()).map(bounded);
    let upstream: Uri = call.upstream.parse().unwrap_or_default();
    let host = upstream.host().unwrap_or_default();
    let provider = PROVIDERS.iter().find(|(end, _)| host.ends_with(end)).map(|&(_, name)| name);
    let provider = provider.or(host.starts_with("bedrock-runtime.").then_some("aws.bedrock"));
    let port = upstream.port_u16().unwrap_or(if upstream.scheme_str() == Some("https") { 443 } else { 80 });
    let error = match (call.ending, call.status) {
        (Ending::Delivered, Some(status @ 400..)) => Some(status.to_string()),
        (Ending::Delivered | Ending::Cancelled, _) => None,
        (ending, _) => Some(ending.name().into()),
    };
    let text = |text: &str| Attribute::Text(text.into());
    let used = call.report.and_then(|report| report.used?.try_into().ok());
    let own = [
        ("gen_ai.operation.name", Some(text(operation))),
        ("gen_ai.provider.name", provider.map(text)),
        ("gen_ai.request.model", model.map(text)),
        ("gen_ai.usage.input_tokens", used.map(Attribute::Integer)),
        ("server.address", Some(text(host))),
        ("server.port", Some(Attribute::Integer(port.into()))),
        ("http.response.status_code", call.status.map(|status| Attribute::Integer(status.into()))),
        ("error.type", error.as_deref().map(text)),
        ("snugfit.ending", Some(text(call.ending.name()))),
        ("snugfit.fitting_seconds", Some(Attribute::Float(call.fitting.as_secs_f64()))),
    ];
    let own = own.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    let reported = call.report.into_iter().flat_map(|report| report.attributes());
    let mut span = json!({
        "traceId": parent.as_ref().map_or_else(|| format!("{:032x}", ids.0), |parent| parent.trace.into()),
        "spanId": format!("{:016x}", ids.1),
        "name": model.map_or_else(|| operation.into(), |model| format!("{operation} {model}")),
        "kind": KIND_CLIENT,
        "startTimeUnixNano": nanoseconds(call.started),
        "endTimeUnixNano": nanoseconds(call.started + call.duration),
        "attributes": own.chain(reported).map(|(key, value)| key_value(&key, &value)).collect::<Value>(),
    });
    if let Some(parent) = parent {
        span["parentSpanId"] = parent.span.into();
    }
    if error.is_some() {
        span["status"] = json!({"code": STATUS_ERROR, "message": call.failure.unwrap_or_default()});
    }
    Some(span)
}

/// Protobuf's JSON has 64-bit integers as strings.
fn nanoseconds(time: SystemTime) -> String {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos().to_string()
}

pub(super) fn key_value(key: &str, value: &Attribute) -> Value {
    let text = |text: &str| json!({"stringValue": bounded(text)});
    let value = match value {
        Attribute::Text(value) => text(value),
        Attribute::Integer(count) => json!({"intValue": count.to_string()}),
        Attribute::Float(ratio) => json!({"doubleValue": ratio}),
        Attribute::Names(names) => {
            json!({"arrayValue": {"values": names.iter().map(|name| text(name)).collect::<Value>()}})
        }
    };
    json!({"key": key, "value": value})
}

#[cfg(test)]
mod tests {
    use super::Parent;

    #[test]
    fn only_a_valid_traceparent_is_a_parent() {
        let (trace, span) = (&*"a1".repeat(16), &*"b2".repeat(8));
        for (header, is_sampled) in [("00-T-S-01", true), ("00-T-S-02", false), ("01-T-S-03-more", true)] {
            let header = header.replace('T', trace).replace('S', span);
            assert_eq!(Parent::parse(&header), Some(Parent { trace, span, is_sampled }));
        }
        for bad in
            ["", "ff-T-S-01", "00-T-S-01-more", "00-T-S", "00-S-T-01", "00-T-S-0A", "00-T-Z-01", "00-ZZ-S-01"]
        {
            let header = bad.replace('T', trace).replace('S', span).replace('Z', &"0".repeat(16));
            assert_eq!(Parent::parse(&header), None, "{bad}");
        }
    }
}
