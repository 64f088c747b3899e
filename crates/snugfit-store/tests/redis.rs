//! The Redis store. `cargo test -- --ignored with_redis` runs the tests that need a server.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::Path;
use std::thread::{scope, sleep};
use std::time::Duration;

use snugfit::output::{OutputBudget, ToolCall};
use snugfit_store::{Address, DEFAULT_LIFETIME, Kind, NamedStore, Outputs, RedisStore, Store, StoreError};
use snugfit_testkit::RedisServer;

const HERE: Address<'_> = Address { tenant: "a", kind: Kind::Summary, key: "b:c" };

fn eventually(mut holds: impl FnMut() -> bool) {
    let mut holds_or_wait = |_| holds() || (sleep(Duration::from_millis(100)), false).1;
    assert!((0..300).any(&mut holds_or_wait));
}

#[test]
fn a_url_that_cannot_be_used_is_refused_and_not_quoted() {
    for url in
        ["http://u:4242@h", "redis://u:4242#x@h", "redis://u:4242/x@h", "redis://:4242@h/db", "redis://"]
    {
        let error = NamedStore::new(Path::new(url)).err().expect(url).to_string();
        assert!(error.contains("expected redis://") && !error.contains("4242"), "{error}");
    }
}

#[test]
fn a_silent_server_is_left_alone_after_one_timeout() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let store = RedisStore::at(&format!("redis://{}", silent.local_addr().unwrap())).unwrap();
    let errors = [(); 20].map(|()| store.get(HERE).unwrap_err().to_string());
    assert!(errors.iter().all(|error| error.contains("did not answer in time")), "{errors:?}");
    silent.set_nonblocking(true).unwrap();
    silent.accept().unwrap();
    assert_eq!(silent.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
#[ignore = "needs redis-server"]
fn with_redis_entries_are_kept_apart_and_expire() {
    let server = RedisServer::start();
    let store = RedisStore::at(&server.url()).unwrap();
    for value in [&b"\xff\0\r\n"[..], b""] {
        store.put(HERE, value, Duration::MAX).unwrap();
        assert_eq!(store.get(HERE).unwrap().as_deref(), Some(value));
    }
    for other in [Address { tenant: "a:b", key: "c", ..HERE }, Address { kind: Kind::Limit, ..HERE }] {
        assert_eq!((store.get(other), store.touch(other, DEFAULT_LIFETIME)), (Ok(None), Ok(false)));
        assert_eq!(store.get_each(&[other, HERE]), Ok(vec![None, Some(Vec::new())]));
        assert_eq!(store.touch_each(&[other, HERE], DEFAULT_LIFETIME), Ok(vec![false, true]));
    }
    assert_eq!(store.touch_each(&[], DEFAULT_LIFETIME), Ok(Vec::new()));
    assert_eq!(store.touch(HERE, Duration::ZERO), Ok(true));
    eventually(|| store.get(HERE) == Ok(None));
}

#[test]
#[ignore = "needs redis-server"]
fn with_redis_a_damaged_entry_is_gone() {
    let server = RedisServer::start();
    let store = RedisStore::at(&server.url()).unwrap();
    let mut other = redis::Client::open(server.url()).unwrap();
    let mut put_and_damage = || {
        store.put(HERE, b"412 rows", DEFAULT_LIFETIME).unwrap();
        redis::cmd("SETRANGE").arg(("snugfit:1:summary:1:a:b:c", 0, "9")).exec(&mut other).unwrap();
    };
    put_and_damage();
    assert_eq!(store.get(HERE), Ok(None));
    put_and_damage();
    assert_eq!(store.get_each(&[HERE]), Ok(vec![None]));
}

#[test]
#[ignore = "needs redis-server"]
fn with_redis_threads_share_outputs_of_several_pieces() {
    let server = RedisServer::start();
    let [writer, reader] = [(); 2].map(|()| NamedStore::new(Path::new(&server.url())).unwrap());
    let budget = OutputBudget::new(500, Some("gpt-4o")).unwrap();
    let round_trip = |thread: usize| {
        let log = format!("thread {thread} went well\n").repeat(60_000);
        let saved = Outputs::new(&writer).cap(&log, &budget, ToolCall::default());
        let mut copy = Vec::new();
        Outputs::new(&reader).copy(saved.report.handle.unwrap(), &mut copy).unwrap();
        assert!(copy == log.as_bytes());
    };
    scope(|threads| (0..4).for_each(|thread| drop(threads.spawn(move || round_trip(thread)))));
}

#[test]
#[ignore = "needs redis-server"]
fn with_redis_a_restart_goes_unnoticed_and_an_outage_ends() {
    let mut server = RedisServer::start();
    let store = RedisStore::at(&server.url()).unwrap();
    store.check().unwrap();
    server.restart();
    store.put(HERE, b"1", DEFAULT_LIFETIME).unwrap();

    server.kill();
    let error = store.get(HERE).unwrap_err().to_string();
    assert!(error.contains(&format!("127.0.0.1:{}", server.port)), "{error}");
    assert!(!error.contains(RedisServer::PASSWORD), "{error}");
    server.restart();
    eventually(|| store.get(HERE) == Ok(None));
}

#[test]
#[ignore = "needs redis-server"]
fn with_redis_a_wrong_password_is_told_but_not_shown() {
    let server = RedisServer::start();
    let store = RedisStore::at(&server.url().replace(RedisServer::PASSWORD, "hunter2")).unwrap();
    let error = store.check().unwrap_err().to_string();
    assert!(error.contains("password") && !error.contains("hunter2"), "{error}");
}

fn configure(server: &RedisServer, setting: &str, value: &str) {
    let mut connection = redis::Client::open(server.url()).unwrap().get_connection().unwrap();
    redis::cmd("CONFIG").arg(&["SET", setting, value]).exec(&mut connection).unwrap();
}

#[test]
#[ignore = "needs redis-server"]
fn with_redis_a_server_that_refuses_writes_is_still_read() {
    let budget = OutputBudget::new(200, Some("gpt-4o")).unwrap();
    for (setting, refusal) in [("maxmemory", "OOM"), ("min-replicas-to-write", "NOREPLICAS")] {
        let server = RedisServer::start();
        let store = RedisStore::at(&server.url()).unwrap();
        let (outputs, log) = (Outputs::new(&store), "step went well\n".repeat(500));
        let handle = outputs.cap(&log, &budget, ToolCall::default()).report.handle.unwrap();
        configure(&server, setting, "1");
        let error = outputs.cap(&log[1..], &budget, ToolCall::default()).store_error.unwrap();
        assert!(error.to_string().contains(refusal), "{error}");
        assert_eq!(outputs.copy(handle, std::io::sink()).unwrap(), Some(0));
    }
}

#[test]
#[ignore = "needs redis-server"]
fn with_redis_an_output_that_evicts_its_own_start_gets_no_handle() {
    let server = RedisServer::start();
    configure(&server, "maxmemory-policy", "volatile-lru");
    configure(&server, "maxmemory", "8mb");
    let store = RedisStore::at(&server.url()).unwrap();
    let log: String = (0..700_000).map(|line| format!("step {line} went well\n")).collect();
    let budget = OutputBudget::new(200, Some("gpt-4o")).unwrap();
    let saved = Outputs::new(&store).cap(&log, &budget, ToolCall::default());
    assert_eq!((saved.report.handle, saved.store_error), (None, Some(StoreError::Crowded)));
}
