//! The MCP relay: every request is answered, results are within budget, and their handles can be read.
//!
//! An input is lines. Those that start with `<` come from the server, and the others from the client.

#![no_main]

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use serde_json::Value;
use snugfit::output::{Handle, OutputBudget};
use snugfit_cli::mcp::{Pager, Relay, Sent};
use snugfit_fuzz::{MARKER, elements, grown, is_json, value};
use snugfit_store::{Address, Outputs, Store, StoreError};

#[derive(Clone, Default)]
struct InMemory(Arc<Mutex<HashMap<String, Vec<u8>>>>);

impl Store for InMemory {
    fn put(&self, address: Address<'_>, value: &[u8], _: Duration) -> Result<(), StoreError> {
        self.0.lock().unwrap().insert(address.key.into(), value.into());
        Ok(())
    }

    fn get(&self, address: Address<'_>) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.0.lock().unwrap().get(address.key).cloned())
    }

    fn touch(&self, address: Address<'_>, _: Duration) -> Result<bool, StoreError> {
        Ok(self.0.lock().unwrap().contains_key(address.key))
    }
}

/// What a client can tell from its own lines.
struct Client<'a> {
    script: &'a str,
    store: InMemory,
    budget: OutputBudget,
    /// The method of each open request with a whole number for an id.
    open: HashMap<u64, String>,
    /// Reusing or cancelling an id leaves it unclear what an answer is to.
    is_orderly: bool,
}

fuzz_target!(|input: &[u8]| {
    let budget = OutputBudget::new(Pager::LEAST_TOKENS, Some("gpt-4o")).expect("the budget is large enough");
    let (script, store) = (grown(input) + "\n", InMemory::default());
    let pager = Pager { store: Box::new(store.clone()), budget: budget.clone(), warn: |_| {} };
    let mut relay = Relay::new(pager);
    let mut client = Client { script: &script, store, budget, open: HashMap::new(), is_orderly: true };
    for line in script.split_inclusive('\n') {
        let sent = match line.strip_prefix('<') {
            Some(line) => relay.handle_server(line.as_bytes()),
            None => {
                client.asks(line);
                relay.handle_client(line.as_bytes())
            }
        };
        client.hears(&sent);
    }
    client.hears(&relay.handle_server_exit("the script ended"));
    // No answer is owed to a subscription, or to a probe that the client gave up.
    client.open.retain(|_, method| method != "subscriptions/listen" && method != "server/discover");
    assert!(!client.is_orderly || client.open.is_empty(), "{:?} went unanswered", client.open);
});

impl Client<'_> {
    fn asks(&mut self, line: &str) {
        for message in self.messages(line) {
            let Some(method) = message["method"].as_str() else { continue };
            self.is_orderly &= method != "notifications/cancelled";
            if let Some(id) = message["id"].as_u64() {
                self.is_orderly &= self.open.insert(id, method.into()).is_none();
            }
        }
    }

    fn hears(&mut self, sent: &Sent) {
        let text = |line| str::from_utf8(line).expect("it was given text");
        for line in sent.to_client.iter().chain(&sent.to_server).map(|line| text(line)) {
            assert_eq!(line.find('\n'), Some(line.len() - 1), "{line}");
            assert!(is_json(line.trim_start_matches('\u{feff}')) || self.script.contains(line), "{line}");
        }
        for line in sent.to_client.iter().map(|line| text(line)) {
            for message in self.messages(line).iter().filter(|message| !message["method"].is_string()) {
                let method = message["id"].as_u64().and_then(|id| self.open.remove(&id));
                if self.is_orderly && method.is_some_and(|method| method == "tools/call") {
                    self.check_result(&message["result"]);
                }
            }
        }
    }

    fn messages(&mut self, line: &str) -> Vec<Value> {
        let line = line.trim_start_matches('\u{feff}');
        let messages = match value(line) {
            Some(Value::Array(batch)) => batch,
            other => Vec::from_iter(other),
        };
        // The relay reads more than `serde_json` does, and takes 1.0 for 1.
        self.is_orderly &= value(line).is_some() || !is_json(line);
        self.is_orderly &= !messages.iter().any(|message| message["id"].is_f64());
        messages
    }

    fn check_result(&self, result: &Value) {
        if result["resultType"].as_str().is_some_and(|kind| kind != "complete") {
            return;
        }
        let texts = elements(&result["content"]).iter().filter_map(|block| match block["type"].as_str()? {
            "text" => block["text"].as_str(),
            "resource" => block["resource"]["text"].as_str(),
            _ => None,
        });
        let tokens: u64 = texts.clone().map(|text| self.budget.count(text)).sum();
        assert!(tokens <= self.budget.tokens(), "{tokens} tokens: {result}");
        if self.script.contains("out_") || self.script.contains(MARKER) {
            return;
        }
        for word in
            texts.filter(|text| text.contains(MARKER)).flat_map(|text| text.split("with handle ").skip(1))
        {
            let Some(handle) = word.get(..24).and_then(|word| word.parse::<Handle>().ok()) else { continue };
            let copied = Outputs::new(&self.store).copy(handle, std::io::sink());
            assert_eq!(copied.expect("the store works"), Some(0), "{result}");
        }
    }
}
