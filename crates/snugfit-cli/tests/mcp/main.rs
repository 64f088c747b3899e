//! The MCP wrapper. Most tests play both client and server to a relay; `process` runs the binary.

mod capping;
#[cfg(unix)]
mod process;
mod protocol;
mod structured;

use std::borrow::Cow;

use serde_json::{Value, json};
use snugfit::output::OutputBudget;
use snugfit_cli::mcp::{Pager, Relay};
use snugfit_store::SqliteStore;
use tempfile::TempDir;

const BUDGET: u64 = 1_000;

struct Bench {
    relay: Relay,
    _store: TempDir,
}

/// What reached the client, and what reached the server.
type Both = (Vec<Value>, Vec<Value>);

impl Bench {
    fn new() -> Self {
        Self::of(Relay::new)
    }

    fn of(relay: fn(Pager) -> Relay) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let store = Box::new(SqliteStore::at(directory.path().join("store")));
        let pager = Pager { store, budget: budget(), warn: |error| panic!("{error}") };
        Self { relay: relay(pager), _store: directory }
    }

    fn client(&mut self, message: &Value) -> Both {
        let line = format!("{message}\n");
        let sent = self.relay.handle_client(line.as_bytes());
        (parse(&sent.to_client), parse(&sent.to_server))
    }

    fn server(&mut self, message: &Value) -> Both {
        let line = format!("{message}\n");
        let sent = self.relay.handle_server(line.as_bytes());
        (parse(&sent.to_client), parse(&sent.to_server))
    }

    /// What the client gets when the server answers a request with `result`.
    fn exchange(&mut self, method: &str, params: Value, result: &Value) -> Value {
        let request = request(1, method, params);
        assert_eq!(self.client(&request), (vec![], vec![request]));
        self.server(&response(1, result)).0[0]["result"].take()
    }

    fn call(&mut self, result: &Value) -> Value {
        self.exchange("tools/call", json!({"name": "tool"}), result)
    }

    /// Searches the output whose handle is the first in `marked`.
    fn search(&mut self, marked: &Value, words: &str) -> String {
        let marked = marked.to_string();
        let handle = &marked[marked.find("out_").expect("a handle")..][..24];
        let params = json!({"name": "read_more", "arguments": {"handle": handle, "search": words}});
        let (to_client, to_server) = self.client(&request(9, "tools/call", params));
        assert!(to_server.is_empty());
        to_client[0]["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    }
}

fn budget() -> OutputBudget {
    OutputBudget::new(BUDGET, Some("gpt-4o")).unwrap()
}

fn parse(lines: &[Cow<[u8]>]) -> Vec<Value> {
    lines.iter().map(|line| serde_json::from_slice(line.strip_suffix(b"\n").unwrap()).unwrap()).collect()
}

fn request(id: u32, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn response(id: u32, result: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

fn stateless() -> Value {
    json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}})
}

fn log(name: &str) -> String {
    (0..1_000).map(|step| format!("{name} {step} went well\n")).collect()
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

#[track_caller]
fn assert_capped(result: &Value) {
    let blocks = result["content"].as_array().unwrap().iter();
    let texts = blocks.filter_map(|block| block["text"].as_str().or(block["resource"]["text"].as_str()));
    let tokens: u64 = texts.map(|text| budget().count(text)).sum();
    assert!(tokens <= BUDGET, "{tokens} tokens");
    assert!(result["content"].to_string().contains("read_more with handle"), "{result}");
}
