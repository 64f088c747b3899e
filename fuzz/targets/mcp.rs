//! The MCP relay: each line that it writes is one that it was given, or is one line of JSON.
//!
//! An input is lines. Those that start with `<` come from the server, and the others from the client.

#![no_main]

use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use snugfit::output::OutputBudget;
use snugfit_cli::mcp::{Pager, Relay};
use snugfit_fuzz::{grown, is_json};
use snugfit_store::{Address, Store, StoreError};

/// Accepts everything, and has nothing.
struct Forgetful;

impl Store for Forgetful {
    fn put(&self, _: Address<'_>, _: &[u8], _: Duration) -> Result<(), StoreError> {
        Ok(())
    }

    fn get(&self, _: Address<'_>) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(None)
    }

    fn touch(&self, _: Address<'_>, _: Duration) -> Result<bool, StoreError> {
        Ok(false)
    }
}

fuzz_target!(|input: &[u8]| {
    let budget = OutputBudget::new(Pager::LEAST_TOKENS, Some("gpt-4o")).expect("the budget is large enough");
    let mut relay = Relay::new(Pager { store: Box::new(Forgetful), budget, warn: |_| {} });
    let script = grown(input) + "\n";
    for line in script.split_inclusive('\n') {
        let sent = match line.strip_prefix('<') {
            Some(line) => relay.handle_server(line.as_bytes()),
            None => relay.handle_client(line.as_bytes()),
        };
        for written in sent.to_client.iter().chain(&sent.to_server) {
            let written = str::from_utf8(written).expect("it was given text");
            assert_eq!(written.find('\n'), Some(written.len() - 1), "{written}");
            assert!(is_json(written) || script.contains(written), "{written}");
        }
    }
});
