//! Replicas of the proxy, as processes. `cargo test -- --ignored with_redis` runs those that share a server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::{Value, json};
use snugfit::output::tool_definition;
use snugfit_testkit::RedisServer;

use crate::mock::Mock;
use crate::summaries::{chat, completion};
use crate::{run, snugfit, swamped};

struct Replica {
    process: Child,
    address: String,
    /// What it said before it listened.
    warnings: String,
}

impl Replica {
    fn command(upstream: &Mock, flags: &str) -> Command {
        snugfit(&format!("proxy --upstream {} --listen 127.0.0.1:0 --no-probe --quiet {flags}", upstream.url))
    }

    fn start(command: &mut Command) -> Self {
        let mut replica =
            Self { process: command.spawn().unwrap(), address: String::new(), warnings: String::new() };
        for line in BufReader::new(replica.process.stderr.take().unwrap()).lines().map(Result::unwrap) {
            if let Some((_, rest)) = line.split_once("listening on http://") {
                replica.address = rest.split(' ').next().unwrap().into();
                return replica;
            }
            replica.warnings += &line;
        }
        panic!("{}", replica.warnings)
    }

    /// Two that name the server in different ways. A busy machine must not pass for an outage.
    fn pair(upstream: &Mock, redis: &RedisServer, flags: &str) -> [Self; 2] {
        [format!("store = {:?}", redis.url()), String::new()].map(|store| {
            let config = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&config, format!("{store}\nlimits.store_timeout = 30")).unwrap();
            let mut command = Self::command(upstream, flags);
            if store.is_empty() {
                command.arg("--store").env("SNUGFIT_STORE", redis.url());
            }
            Self::start(command.arg("--config").arg(config.path()))
        })
    }

    fn post(&self, path: &str, key: &str, body: &Value) -> String {
        let (mut client, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        let (head, body) = (format!("POST {path} HTTP/1.1\r\nauthorization: {key}"), body.to_string());
        write!(client, "{head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        client.read_to_string(&mut reply).unwrap();
        assert!(reply.starts_with("HTTP/1.1 200"), "{reply}");
        reply
    }

    /// The bodies that one call makes it send.
    fn sends(&self, upstream: &Mock, key: &str, body: &Value) -> Vec<String> {
        let before = upstream.calls().len();
        assert!(self.post("/v1/chat/completions", key, body).contains("x-snugfit-status: fitted"));
        upstream.calls().drain(before..).map(|call| String::from_utf8(call.bytes).unwrap()).collect()
    }

    fn read_more(&self, key: &str, sent: &str) -> String {
        let handle =
            sent[sent.find("out_").unwrap()..].split(|c: char| c != '_' && !c.is_alphanumeric()).next();
        self.post("/snugfit/read_more", key, &json!({"handle": handle, "search": "step 500 "}))
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

const CUT_LINE: &str = "step 500 went well";

fn offering_read_more() -> Value {
    let mut body: Value = serde_json::from_str(&swamped()).unwrap();
    let tool = tool_definition(snugfit::Format::OpenAiChat).to_string();
    body["tools"] = json!([serde_json::from_str::<Value>(&tool).unwrap()]);
    body
}

fn with_small_window() -> Mock {
    Mock::answering(|call| match call.bytes.len() {
        8000.. => (400, "This model's maximum context length is 2000 tokens.".into()),
        _ => (200, "{}".into()),
    })
}

#[test]
fn replicas_that_share_nothing_send_the_same_bytes_whatever_they_have_seen() {
    let upstream = Mock::replying(200, "{}");
    let [old, new] = [(); 2].map(|()| Replica::start(&mut Replica::command(&upstream, "--budget 1500")));
    let mut earlier = chat();
    earlier["messages"].as_array_mut().unwrap().truncate(13);
    old.sends(&upstream, "a", &earlier);
    assert_eq!(old.sends(&upstream, "a", &chat()), new.sends(&upstream, "a", &chat()));
}

#[test]
fn a_url_that_is_no_store_stops_the_proxy_and_is_not_quoted() {
    let refused = run("proxy --upstream http://127.0.0.1:1 --store reddis://:hunter2@127.0.0.1", "");
    refused.assert_fails(2, "expected redis://");
    assert!(!refused.stderr.contains("hunter2"));
}

#[test]
#[ignore = "needs redis-server"]
fn with_redis_one_refusal_teaches_every_replica_for_that_tenant() {
    let (upstream, mut redis) = (with_small_window(), RedisServer::start());
    let [first, second] = Replica::pair(&upstream, &redis, "");
    let sent = first.sends(&upstream, "a", &chat());
    assert_eq!(sent.len(), 2);
    assert_eq!(second.sends(&upstream, "a", &chat()), sent[1..]);
    assert_eq!(second.sends(&upstream, "b", &chat()), sent);

    redis.kill();
    assert_eq!(second.sends(&upstream, "a", &chat()), sent[1..]);
    assert_eq!(second.sends(&upstream, "c", &chat()), sent);
}

#[test]
#[ignore = "needs redis-server"]
fn with_redis_a_summary_is_written_once() {
    let (upstream, mut redis) = (Mock::replying(200, "{}"), RedisServer::start());
    let summarizer = Mock::replying(200, completion("They compared ferries.", "stop"));
    let flags = format!("--budget 2000 --summarizer {} --summarizer-model gpt-4o-mini", summarizer.url);
    let [first, second] = Replica::pair(&upstream, &redis, &flags);
    let (sent, asked) = (first.sends(&upstream, "a", &chat()), summarizer.calls().len());
    assert!(sent[0].contains("They compared ferries."));
    assert_eq!(second.sends(&upstream, "a", &chat()), sent);
    redis.kill();
    assert_eq!(second.sends(&upstream, "a", &chat()), sent);
    assert_eq!(summarizer.calls().len(), asked);
}

#[test]
#[ignore = "needs redis-server"]
fn with_redis_any_replica_reads_a_handle_and_an_outage_moves_no_cut() {
    let (upstream, mut redis) = (Mock::replying(200, "{}"), RedisServer::start());
    let ([first, second], body) = (Replica::pair(&upstream, &redis, "--budget 2000"), offering_read_more());
    let sent = first.sends(&upstream, "a", &body);
    assert!(!sent[0].contains(CUT_LINE));
    assert!(second.read_more("a", &sent[0]).contains(CUT_LINE));
    assert!(!second.read_more("b", &sent[0]).contains(CUT_LINE));

    redis.kill();
    let flags = format!("--budget 2000 --store {}", redis.url());
    let late = Replica::start(&mut Replica::command(&upstream, &flags));
    assert!(late.warnings.contains("cannot use the store") && !late.warnings.contains(RedisServer::PASSWORD));
    for replica in [&first, &second, &late] {
        assert_eq!(replica.sends(&upstream, "a", &body), sent);
    }
    assert!(second.read_more("a", &sent[0]).contains("cannot be reached"));

    redis.restart();
    let is_back = |_| {
        std::thread::sleep(Duration::from_millis(250));
        assert_eq!(late.sends(&upstream, "a", &body), sent);
        second.read_more("a", &sent[0]).contains(CUT_LINE)
    };
    assert!((0..120).any(is_back));
}
