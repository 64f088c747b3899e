//! The messages that the wrapper writes itself, and the names that it goes by.

use serde_json::{Value, json};
use snugfit::output::READ_MORE;

use super::raw::{Members, Raw, quote};

pub(super) const METHOD_NOT_FOUND: i32 = -32601;
pub(super) const INTERNAL_ERROR: i32 = -32603;
const PARSE_ERROR: i32 = -32700;
const INVALID_PARAMS: i32 = -32602;
const UNSUPPORTED_VERSION: i32 = -32022;

const HANDSHAKE_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const STATELESS_VERSION: &str = "2026-07-28";
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const RENAMED: &str = "server_";

/// What a request says of its sender in place of a handshake. A request after a handshake has none.
#[derive(Clone)]
pub(super) struct Envelope {
    version: String,
    capabilities: String,
}

impl Envelope {
    pub fn of(params: &Members) -> Option<Self> {
        let meta = params.object("_meta");
        let capabilities = meta.get(CAPABILITIES_KEY).map_or("{}", Raw::json).to_owned();
        Some(Self { version: meta.text(VERSION_KEY)?, capabilities })
    }
}

/// The same for every spelling of an id, since a peer may echo `1.0` as `1` or escape a string anew.
pub(super) fn id_key(id: Raw) -> String {
    match (id.text(), id.json().parse::<f64>()) {
        (Some(text), _) => quote(&text),
        (_, Ok(number)) if id.json().contains(['.', 'e', 'E']) => number.to_string(),
        _ => id.json().to_owned(),
    }
}

/// The name under which a server's tool is listed, if its own is taken. Names that are already of the
/// new form move along too, so no two collide.
pub(super) fn listed_name(name: &str) -> Option<String> {
    (name.trim_start_matches(RENAMED) == READ_MORE).then(|| format!("{RENAMED}{name}"))
}

/// The reverse of [`listed_name`].
pub(super) fn original_name(name: &str) -> Option<&str> {
    name.strip_prefix(RENAMED).filter(|rest| rest.trim_start_matches(RENAMED) == READ_MORE)
}

pub(super) fn error(id: &str, code: i32, message: &str) -> String {
    response(id, "error", &json!({"code": code, "message": message}))
}

fn response(id: &str, kind: &str, body: &Value) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"{kind}":{body}}}"#)
}

fn complete(id: &str, mut result: Value, envelope: Option<&Envelope>) -> String {
    if envelope.is_some() {
        result["resultType"] = json!("complete");
    }
    response(id, "result", &result)
}

/// A result that the stateless revision wants caching terms on.
fn cacheable(id: &str, mut result: Value, envelope: Option<&Envelope>) -> String {
    if envelope.is_some() {
        result["ttlMs"] = json!(0);
        result["cacheScope"] = json!("private");
    }
    complete(id, result, envelope)
}

pub(super) fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub(super) fn tool_result(id: &str, outcome: Result<String, String>, envelope: Option<&Envelope>) -> String {
    let (Ok(text) | Err(text)) = &outcome;
    complete(id, json!({"content": [text_block(text)], "isError": outcome.is_err()}), envelope)
}

pub(super) fn tool_list(id: &str, tool: &Value, envelope: Option<&Envelope>) -> String {
    cacheable(id, json!({"tools": [tool]}), envelope)
}

pub(super) fn list_request(id: &str, cursor: Option<Raw>, envelope: Option<&Envelope>) -> String {
    let cursor = cursor.map(|cursor| format!(r#""cursor":{}"#, cursor.json()));
    let meta = envelope.map(|Envelope { version, capabilities }| {
        format!(r#""_meta":{{"{VERSION_KEY}":{},"{CAPABILITIES_KEY}":{capabilities}}}"#, quote(version))
    });
    let params = cursor.into_iter().chain(meta).collect::<Vec<_>>().join(",");
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/list","params":{{{params}}}}}"#)
}

pub(super) fn not_json() -> String {
    error("null", PARSE_ERROR, "snugfit: the line is not JSON")
}

/// The refusal of a revision that the wrapper, on its own, does not speak.
pub(super) fn unsupported_version(id: &str, envelope: Option<&Envelope>) -> Option<String> {
    let requested = &envelope.filter(|envelope| envelope.version != STATELESS_VERSION)?.version;
    let data = json!({"supported": [STATELESS_VERSION], "requested": requested});
    let error = json!({"code": UNSUPPORTED_VERSION, "message": "Unsupported protocol version", "data": data});
    Some(response(id, "error", &error))
}

/// Answers a request when there is no server to pass it to.
pub(super) fn answer_alone(id: &str, method: &str, params: &Members, envelope: Option<&Envelope>) -> String {
    let info = json!({"name": "snugfit", "version": env!("CARGO_PKG_VERSION")});
    match method {
        "initialize" => {
            let asked = params.text("protocolVersion");
            let known = HANDSHAKE_VERSIONS.into_iter().find(|known| asked.as_deref() == Some(known));
            let version = known.unwrap_or(HANDSHAKE_VERSIONS[0]);
            let result =
                json!({"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info});
            complete(id, result, None)
        }
        "server/discover" if envelope.is_some() => {
            let result = json!({
                "supportedVersions": [STATELESS_VERSION],
                "capabilities": {"tools": {}},
                "_meta": {"io.modelcontextprotocol/serverInfo": info},
            });
            cacheable(id, result, envelope)
        }
        "ping" => complete(id, json!({}), envelope),
        "tools/call" => error(id, INVALID_PARAMS, "snugfit: unknown tool; the only one is read_more"),
        _ => error(id, METHOD_NOT_FOUND, "Method not found"),
    }
}
