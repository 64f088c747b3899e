//! The SQLite store, and outputs kept in it.
#![cfg(feature = "sqlite")]

mod faults;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde_json::{Value, json};
use snugfit::output::{Handle, OutputBudget, ToolCall, tool_definition};
use snugfit::{Format, Options};
use snugfit_store::{Address, DEFAULT_LIFETIME as WEEK, Kind, Outputs, SqliteStore, Store, StoreError};
use tempfile::TempDir;

fn store() -> (TempDir, SqliteStore) {
    let directory = TempDir::new().unwrap();
    let store = SqliteStore::at(directory.path().join("new/store.sqlite"));
    (directory, store)
}

fn at(key: &str) -> Address<'_> {
    Address { tenant: "a", kind: Kind::Summary, key }
}

fn log(name: &str, lines: usize) -> String {
    (0..lines).map(|line| format!("{name} {line} went well\n")).collect()
}

fn budget(tokens: u64) -> OutputBudget {
    OutputBudget::new(tokens, Some("gpt-4o")).unwrap()
}

fn whole(outputs: &Outputs<'_>, handle: Handle) -> Option<String> {
    let mut bytes = Vec::new();
    outputs.copy(handle, &mut bytes).unwrap().map(|_| String::from_utf8(bytes).unwrap())
}

/// A request with one step for each result.
fn request(results: &[&str], tools: &[Value]) -> String {
    let mut messages = vec![json!({"role": "user", "content": "Build it."})];
    for (id, result) in results.iter().enumerate() {
        let call = json!({"id": id.to_string(), "type": "function", "function": {"name": "build", "arguments": "{}"}});
        messages.push(json!({"role": "assistant", "content": null, "tool_calls": [call]}));
        messages.push(json!({"role": "tool", "tool_call_id": id.to_string(), "content": result}));
    }
    json!({"model": "gpt-4o", "messages": messages, "tools": tools}).to_string()
}

#[test]
fn entries_are_apart_by_tenant_and_kind() {
    let (_directory, store) = store();
    store.put(at("k"), b"old", WEEK).unwrap();
    store.put(at("k"), b"", WEEK).unwrap();
    assert_eq!(SqliteStore::at(store.path()).get(at("k")), Ok(Some(vec![])));
    assert_eq!(store.get(Address { tenant: "b", ..at("k") }), Ok(None));
    assert_eq!(store.touch(Address { kind: Kind::Limit, ..at("k") }, WEEK), Ok(false));
}

#[test]
fn an_expired_entry_is_gone_for_good() {
    let (_directory, store) = store();
    store.put(at("k"), b"v", Duration::MAX).unwrap();
    assert_eq!(store.touch(at("k"), Duration::ZERO), Ok(true));
    assert_eq!((store.get(at("k")), store.touch(at("k"), WEEK)), (Ok(None), Ok(false)));
}

#[test]
fn past_the_bound_what_was_used_longest_ago_goes() {
    let (_directory, store) = store();
    let store = store.with_max_bytes(1 << 20);
    for key in 0..40 {
        store.put(at(&key.to_string()), &[0; 100_000], WEEK).unwrap();
        assert_eq!(store.touch(at("0"), WEEK), Ok(true));
    }
    assert!(store.get(at("1")).unwrap().is_none() && store.get(at("35")).unwrap().is_some());
    assert!(matches!(store.put(at("big"), &vec![0; 2 << 20], WEEK), Err(StoreError::Full { .. })));
    let path = store.path().to_owned();
    drop(store);
    assert!(path.metadata().unwrap().len() < 1_100_000);
}

#[cfg(unix)]
#[test]
fn files_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let (_directory, store) = store();
    store.put(at("k"), b"v", WEEK).unwrap();
    let directory = store.path().parent().unwrap();
    let files = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let modes =
        files.chain([directory.into()]).map(|path| path.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes.collect::<Vec<_>>(), [0o600, 0o600, 0o600, 0o700]);
}

#[test]
fn a_handle_works_for_its_tenant_alone() {
    let (_directory, store) = store();
    let (outputs, output) = (Outputs::new(&store), log("step", 500));
    let handle = outputs.cap(&output, &budget(200), ToolCall::default()).report.handle;
    let arguments = json!({"handle": handle, "search": "step 250"}).to_string();
    assert!(outputs.read_more(&arguments, &budget(200)).content.ends_with("step 250 went well"));
    let other = Outputs { tenant: "other", ..outputs }.read_more(&arguments, &budget(200));
    assert!(other.is_error && other.footer.contains("is not stored"));
}

#[test]
fn fit_names_handles_only_where_the_model_can_use_them() {
    let (_directory, store) = store();
    let (outputs, output, options) = (Outputs::new(&store), log("step", 1_000), Options::with_budget(2_000));
    let offering = request(&[&output], &[tool_definition(Format::OpenAiChat)]);
    let handle = Handle::of(output.as_bytes());
    let names = |outputs: &Outputs<'_>, body: &str| {
        let (fitted, error) = outputs.fit(body, &options).unwrap();
        (fitted.body.contains(&handle.to_string()), error.is_some())
    };
    assert_eq!(names(&outputs, &request(&[&output], &[])), (false, false));
    assert!(!store.path().exists());
    assert_eq!(names(&Outputs::new(&StoreError::Full { place: "x".into() }), &offering), (false, true));
    assert_eq!(names(&outputs, &offering), (true, false));
    assert_eq!(whole(&outputs, handle), Some(output));
    assert!(Options::default().overridden_by(r#"{"has_store": true}"#).is_err());
}

#[test]
fn a_capped_output_or_a_page_keeps_its_handle_when_fit_cuts_it() {
    let (_directory, store) = store();
    let (outputs, output) = (Outputs::new(&store), log("step", 2_000));
    let capped = outputs.cap(&output, &budget(3_000), ToolCall::default());
    let handle = capped.report.handle.unwrap();
    let page = outputs.read_more(&json!({"handle": handle}).to_string(), &budget(3_000)).to_string();
    let later = log("later", 100);
    for part in [&*capped.output, &page] {
        let cases = [
            (vec![part], "call read_more with handle"),
            (vec![part, &later, &later], "old output (read_more handle"),
        ];
        for (results, marker) in cases {
            let body = request(&results, &[tool_definition(Format::OpenAiChat)]);
            let (fitted, _) = outputs.fit(&body, &Options::with_budget(2_000)).unwrap();
            assert!(fitted.body.contains(&format!("{marker} {handle}")), "{}", fitted.body);
            assert_eq!((fitted.outputs[0].handle, fitted.outputs[0].text()), (handle, None));
        }
    }
}

#[test]
fn a_next_turn_asks_the_store_twice_however_many_outputs_it_names() {
    struct Counting(SqliteStore, AtomicUsize);

    impl Counting {
        fn counted(&self) -> &SqliteStore {
            self.1.fetch_add(1, Relaxed);
            &self.0
        }
    }

    impl Store for Counting {
        fn put(&self, address: Address<'_>, value: &[u8], lifetime: Duration) -> Result<(), StoreError> {
            self.counted().put(address, value, lifetime)
        }

        fn get(&self, address: Address<'_>) -> Result<Option<Vec<u8>>, StoreError> {
            self.counted().get(address)
        }

        fn touch(&self, address: Address<'_>, lifetime: Duration) -> Result<bool, StoreError> {
            self.counted().touch(address, lifetime)
        }

        fn get_each(&self, addresses: &[Address<'_>]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
            self.counted().get_each(addresses)
        }

        fn touch_each(&self, addresses: &[Address<'_>], lifetime: Duration) -> Result<Vec<bool>, StoreError> {
            self.counted().touch_each(addresses, lifetime)
        }
    }

    let (_directory, store) = store();
    let (store, logs) = (Counting(store, AtomicUsize::new(0)), ["a", "b", "c"].map(|name| log(name, 4_000)));
    let body = request(&logs.each_ref().map(String::as_str), &[tool_definition(Format::OpenAiChat)]);
    let calls = || {
        let (fitted, error) = Outputs::new(&store).fit(&body, &Options::with_budget(20_000)).unwrap();
        assert_eq!((fitted.outputs.len(), error), (3, None));
        store.1.swap(0, Relaxed)
    };
    assert!(calls() > 6);
    assert_eq!(calls(), 2);
}
