//! What is remembered, for whom, and where.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use serde_json::json;
use snugfit::output::{Handle, tool_definition};
use snugfit::{Format, Options};
use snugfit_proxy::{Config, Endpoint, HttpSummarizer, Proxy};
use snugfit_store::{Address, SqliteStore, Store, StoreError};

use crate::rig::*;

const ONE: &[(&str, &str)] = &[("authorization", "Bearer secret-one")];
const TWO: &[(&str, &str)] = &[("x-api-key", "secret-two")];
const AMPLE: Duration = Duration::from_secs(60);

/// A real store that a test can break or stall.
struct Shaky {
    store: SqliteStore,
    is_broken: AtomicBool,
    is_full: AtomicBool,
    warnings: Mutex<Vec<String>>,
    gate: RwLock<()>,
    directory: tempfile::TempDir,
}

impl Shaky {
    fn new() -> Arc<Self> {
        let directory = tempfile::tempdir().unwrap();
        let store = SqliteStore::at(directory.path().join("store"));
        Arc::new(Self {
            store,
            is_broken: false.into(),
            is_full: false.into(),
            warnings: Mutex::default(),
            gate: RwLock::new(()),
            directory,
        })
    }

    fn reach(&self) -> Result<&SqliteStore, StoreError> {
        drop(self.gate.read());
        let error = StoreError::Unavailable { place: "test".into(), why: "broken".into() };
        if self.is_broken.load(Ordering::SeqCst) { Err(error) } else { Ok(&self.store) }
    }

    fn replica(self: &Arc<Self>, mut config: Config, deadline: Duration) -> Proxy {
        config.limits.store_timeout = deadline;
        let told = self.clone();
        Proxy::new(config).with_store(self.clone(), move |why| told.warnings.lock().unwrap().push(why.into()))
    }
}

impl Store for Shaky {
    fn put(&self, address: Address<'_>, value: &[u8], lifetime: Duration) -> Result<(), StoreError> {
        if self.is_full.load(Ordering::SeqCst) {
            return Err(StoreError::Full { place: "test".into() });
        }
        self.reach()?.put(address, value, lifetime)
    }

    fn get(&self, address: Address<'_>) -> Result<Option<Vec<u8>>, StoreError> {
        self.reach()?.get(address)
    }

    fn touch(&self, address: Address<'_>, lifetime: Duration) -> Result<bool, StoreError> {
        self.reach()?.touch(address, lifetime)
    }
}

fn log() -> String {
    (0..2000).map(|line| format!("line {line} of the log\n")).collect()
}

fn swamped() -> String {
    let call = json!({"id": "c", "type": "function", "function": {"name": "run", "arguments": "{}"}});
    let messages = json!([
        {"role": "user", "content": "Run it."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": log()},
    ]);
    json!({"model": "gpt-4o", "tools": [tool_definition(Format::OpenAiChat)], "messages": messages})
        .to_string()
}

#[tokio::test]
async fn a_learned_limit_is_its_credentials_alone() {
    let mock = limited_to(4000);
    let proxy = Running::new(mock.config(Options::default()));
    let body = conversation("gpt-4o", 20).to_string();
    for (query, header) in
        [("", "authorization"), ("", "x-api-key"), ("", "api-key"), ("", "x-goog-api-key"), ("?key=q", "x")]
    {
        for retries in ["1", ""] {
            let answer = proxy.post_with(&format!("{CHAT}{query}"), &[(header, header)], body.clone()).await;
            assert_eq!(answer.header("x-snugfit-retries"), retries, "{query}{header}");
        }
    }
}

#[tokio::test]
async fn replicas_share_a_learned_limit_and_keep_it_through_an_outage() {
    let (mock, store, body) = (limited_to(4000), Shaky::new(), conversation("gpt-4o", 20).to_string());
    let [first, second] =
        [(); 2].map(|()| Running::of(store.replica(mock.config(Options::default()), AMPLE)));
    first.post_with(CHAT, ONE, body.clone()).await;
    let fitted = mock.last().body;
    for is_broken in [false, true] {
        store.is_broken.store(is_broken, Ordering::SeqCst);
        assert_eq!(second.post_with(CHAT, ONE, body.clone()).await.header("x-snugfit-retries"), "");
        assert_eq!(mock.last().body, fitted);
    }
    assert_eq!(second.post("/snugfit/health", "").await.json["store"], "down");
    for file in std::fs::read_dir(store.directory.path()).unwrap() {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).contains("secret"));
    }
}

#[tokio::test]
async fn only_its_own_tenant_reads_a_cut_output() {
    let (mock, store) = (Mock::ok(), Shaky::new());
    let proxy = Running::of(store.replica(mock.config(Options::with_budget(2000)), AMPLE));
    proxy.post_with(CHAT, ONE, swamped()).await;
    let handle = Handle::of(log().as_bytes()).to_string();
    assert!(mock.last().text().contains(&handle) && !mock.last().text().contains("line 1234 "));

    let arguments = json!({"handle": handle, "search": "line 1234 "}).to_string();
    let own = proxy.post_with("/snugfit/read_more?budget=500", ONE, arguments.clone()).await.json;
    assert!(own["text"].as_str().unwrap().contains("line 1234 of the log"), "{own}");
    let other = proxy.post_with("/snugfit/read_more", TWO, arguments).await.json;
    assert_eq!((&own["is_error"], &other["is_error"]), (&json!(false), &json!(true)));
}

#[tokio::test]
async fn a_full_store_is_told_once_and_is_still_read() {
    let (mock, store) = (Mock::ok(), Shaky::new());
    let proxy = Running::of(store.replica(mock.config(Options::with_budget(2000)), AMPLE));
    proxy.post(CHAT, swamped()).await;
    store.is_full.store(true, Ordering::SeqCst);
    for _ in 0..2 {
        assert_eq!(proxy.post(CHAT, swamped().replace("the log", "another")).await.status, 200);
        let answer = proxy.post("/snugfit/read_more", json!({"handle": Handle::of(log().as_bytes())})).await;
        assert_eq!(answer.json["is_error"], false, "{}", answer.json);
        assert_eq!(proxy.post("/snugfit/health", "").await.json["store"], "down");
    }
    assert!(matches!(&store.warnings.lock().unwrap()[..], [only] if only.contains("has no room")));
}

#[tokio::test]
#[expect(clippy::await_holding_lock, reason = "the lock is what stalls the store")]
async fn a_store_that_fails_or_hangs_moves_no_cut() {
    let (mock, store) = (Mock::ok(), Shaky::new());
    let call = async |deadline| {
        Running::of(store.replica(mock.config(Options::with_budget(2000)), deadline))
            .post(CHAT, swamped())
            .await;
        mock.last().body
    };
    let healthy = call(AMPLE).await;
    store.is_broken.store(true, Ordering::SeqCst);
    assert_eq!(call(AMPLE).await, healthy);
    let _stalled = store.gate.write().unwrap();
    assert_eq!(call(SHORT).await, healthy);
}

#[tokio::test]
async fn a_summary_is_written_once_for_each_tenant() {
    let choice = json!({"message": {"content": "They chatted."}, "finish_reason": "stop"});
    let writer = Mock::new(move |_| reply(200, json!({"choices": [choice]})));
    let endpoint = Endpoint::new(&writer.url, None, "gpt-4o-mini", None).unwrap();
    let summarizer = HttpSummarizer::new(endpoint, 100_000, AMPLE).unwrap();
    let (mock, store) = (Mock::ok(), Shaky::new());
    let replica =
        || store.replica(mock.config(Options::with_budget(6000)), AMPLE).with_summarizer(summarizer.clone());
    let (first, second) = (Running::of(replica()), Running::of(replica()));
    let mut asked = Vec::new();
    for (proxy, tenant) in [(&first, ONE), (&first, ONE), (&second, ONE), (&first, TWO)] {
        proxy.post_with(CHAT, tenant, conversation("gpt-4o", 20).to_string()).await;
        assert!(mock.last().text().contains("They chatted."));
        asked.push(writer.seen().len());
    }
    assert_eq!(asked, [asked[0], asked[0], asked[0], 2 * asked[0]]);
}

#[test]
#[expect(clippy::await_holding_lock, reason = "the lock is what stalls the store")]
fn a_store_that_hangs_leaves_threads_for_fitting() {
    const THREADS: usize = 100;
    let runtime =
        tokio::runtime::Builder::new_current_thread().max_blocking_threads(THREADS).enable_all().build();
    runtime.unwrap().block_on(async {
        let (mock, store) = (Mock::ok(), Shaky::new());
        let proxy = Running::of(store.replica(mock.config(Options::with_budget(2000)), SHORT));
        let _stalled = store.gate.write().unwrap();
        let read =
            raw_post("/snugfit/read_more", &json!({"handle": Handle::of(b"").to_string()}).to_string());
        let mut readers = Vec::new();
        for _ in 0..2 * THREADS {
            readers.push(proxy.write(&read).await);
        }
        assert_eq!(proxy.post(CHAT, swamped()).await.header("x-snugfit-status"), "fitted");
    });
}
