//! What a running proxy tells its operator: metrics, spans and the log of reports.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::mock::Mock;
use crate::{SMALL, feed, json_lines, run, snugfit, swamped};

struct Running {
    child: Child,
    stderr: BufReader<ChildStderr>,
    address: String,
    metrics: String,
    directory: TempDir,
}

impl Running {
    fn new(upstream: &Mock, flags: &str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let usual = "--listen 127.0.0.1:0 --metrics 127.0.0.1:0 --no-probe --quiet";
        let mut child = snugfit(&format!("proxy --upstream {} {usual} {flags}", upstream.url))
            .env("OTEL_EXPORTER_OTLP_HEADERS", "x-key=a%20b")
            .current_dir(&directory)
            .spawn()
            .unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        let mut addresses = (&mut stderr).lines().filter_map(|line| {
            Some(line.unwrap().split_once("http://")?.1.split([' ', '/']).next()?.to_owned())
        });
        let (address, metrics) = (addresses.next().unwrap(), addresses.next().unwrap());
        Self { child, stderr, address, metrics, directory }
    }

    fn call(&self, headers: &str, body: &str) -> String {
        let head = format!("POST /v1/chat/completions HTTP/1.1\r\n{headers}authorization: secret");
        send(&self.address, &head, body)
    }

    fn scrape(&self) -> String {
        send(&self.metrics, "GET /metrics HTTP/1.1", "")
    }

    fn log(&self) -> PathBuf {
        self.directory.path().join("log")
    }

    fn wait_for_lines(&self, count: usize) {
        let is_there = |_| {
            std::thread::sleep(Duration::from_millis(20));
            fs::read_to_string(self.log()).unwrap().matches('\n').count() == count
        };
        assert!((0..3000).any(is_there));
    }

    /// Returns the rest of standard error.
    fn stop(&mut self) -> String {
        Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).status().unwrap();
        let words = std::io::read_to_string(&mut self.stderr).unwrap();
        assert!(self.child.wait().unwrap().success(), "{words}");
        words
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

fn send(address: &str, head: &str, body: &str) -> String {
    let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "{head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

/// The sum of the series of `snugfit_{name}` that have all these labels.
fn total(scrape: &str, name: &str, labels: &[(&str, &str)]) -> f64 {
    let has_labels =
        |line: &&str| labels.iter().all(|(key, value)| line.contains(&format!("{key}={value:?}")));
    let series =
        scrape.lines().filter(|line| line.starts_with(&format!("snugfit_{name}{{"))).filter(has_labels);
    series.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
}

fn request(model: &str, pairs: usize) -> String {
    let turn = |turn| {
        let role = ["user", "assistant"][turn % 2];
        json!({"role": role, "content": format!("Turn {turn}. {}", "Some more words here. ".repeat(20))})
    };
    json!({"model": model, "messages": (0..=2 * pairs).map(turn).collect::<Value>()}).to_string()
}

/// It refuses long requests for `gpt-4.1`, and reads little of those for `gpt-4o-mini`.
fn provider() -> Mock {
    Mock::answering(|call| {
        let tokens =
            snugfit::count(&call.bytes, &snugfit::Options::default()).map_or(0, |count| count.tokens);
        match call.body["model"].as_str() {
            Some("gpt-4.1") if tokens > 1500 => {
                let message = format!(
                    "This model's maximum context length is 1500 tokens. However, your messages resulted in {tokens} tokens."
                );
                (400, json!({"error": {"message": message, "code": "context_length_exceeded"}}).to_string())
            }
            model => {
                let used = if model == Some("gpt-4o-mini") { tokens / 3 } else { tokens };
                (200, json!({"choices": [], "usage": {"prompt_tokens": used}}).to_string())
            }
        }
    })
}

#[test]
fn the_metrics_agree_with_the_log() {
    let mut proxy = Running::new(&provider(), "--budget 3000 --report log");
    let too_big = json!({"model": "gpt-4o", "messages": [{"role": "system", "content": "word ".repeat(5000)}, {"role": "user", "content": "Hi"}]});
    let mut bodies = vec![swamped(), too_big.to_string(), request("gpt-4.1", 10), request("gpt-4o-mini", 10)];
    bodies.extend((0..20).map(|pairs| request("gpt-4o", pairs)));
    bodies.extend((0..30).map(|tenant| request(&format!("secret-{tenant}\"\n"), 1)));
    std::thread::scope(|scope| {
        for share in bodies.chunks(14) {
            scope.spawn(|| share.iter().for_each(|body| drop(proxy.call("", body))));
        }
    });
    proxy.call("", "{}");
    let scrape = proxy.scrape();
    assert!(!send(&proxy.address, "GET /snugfit/metrics HTTP/1.1", "").contains("snugfit_calls"));
    proxy.stop();
    let reports = json_lines(&fs::read_to_string(proxy.log()).unwrap());
    assert_eq!(reports.len(), bodies.len());

    let mut expected = BTreeMap::<_, f64>::new();
    for report in &reports {
        report["time"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        let text = |value: &'_ Value| value.as_str().unwrap().to_owned();
        let model = Some(text(&report["model"]).replace('.', "-")).filter(|name| name.starts_with("gpt"));
        let mut add = |name: &'static str, mut labels: Vec<(&'static str, String)>, count: &Value| {
            labels.push(("model", model.clone().unwrap_or("other".into())));
            *expected.entry((name, labels)).or_default() += count.as_f64().unwrap_or(0.0);
        };
        let (one, demand) = (&json!(1), report["demand"].as_f64().unwrap());
        add(
            "calls_total",
            vec![("status", text(&report["status"])), ("ending", text(&report["ending"]))],
            one,
        );
        add("retries_total", vec![], &report["retries"]);
        add("demand_ratio_sum", vec![], &report["demand"]);
        for bound in ["0.3", "0.9", "0.96", "1.0", "1.25", "+Inf"] {
            let is_within = demand <= bound.parse().unwrap();
            add("demand_ratio_bucket", vec![("le", bound.into())], &json!(u8::from(is_within)));
        }
        let sent = |tokens: &Value| if report["status"] == "overflow" { json!(0) } else { tokens.clone() };
        add("sent_tokens_sum", vec![], &sent(&report["tokens"]));
        for (block, size) in report["blocks"].as_object().unwrap() {
            for (stage, tokens) in [("requested", &size["before"]), ("sent", &sent(&size["after"]))] {
                add("block_tokens_total", vec![("block", block.clone()), ("stage", stage.into())], tokens);
            }
        }
        for rung in report["rungs"].as_array().unwrap() {
            add("rungs_total", vec![("rung", text(rung))], one);
        }
        for finding in report["findings"].as_array().unwrap() {
            add("findings_total", vec![("kind", text(&finding["kind"]))], one);
        }
    }
    for ((name, labels), count) in &expected {
        let labels: Vec<_> = labels.iter().map(|(key, value)| (*key, &**value)).collect();
        assert!((total(&scrape, name, &labels) - count).abs() < 1e-6, "{name} {labels:?} {count}\n{scrape}");
    }
    for name in ["rungs_total", "findings_total", "retries_total", "sent_tokens_sum", "block_tokens_total"] {
        let logged: f64 = expected.iter().filter(|(key, _)| key.0 == name).map(|(_, count)| count).sum();
        assert!(logged > 0.0 && logged == total(&scrape, name, &[]), "{name}\n{scrape}");
    }
    assert_eq!(total(&scrape, "calls_total", &[]), reports.len() as f64 + 1.0);
    assert_eq!(total(&scrape, "calls_total", &[("status", "unread")]), 1.0);
    for (kind, count) in [("overflow", 1.0), ("truncated_upstream", 1.0), ("overflow_upstream", 0.0)] {
        assert_eq!(total(&scrape, "incidents_total", &[("kind", kind)]), count, "{kind}");
    }
    assert!(!scrape.contains("secret") && scrape.ends_with("# EOF\n"), "{scrape}");
}

#[test]
fn a_refusal_that_reaches_the_client_is_an_incident() {
    let proxy = Running::new(&provider(), "--observe");
    assert!(proxy.scrape().contains("kind=\"overflow_upstream\"} 0"));
    assert!(proxy.call("", &request("gpt-4.1", 10)).starts_with("HTTP/1.1 400"));
    assert_eq!(total(&proxy.scrape(), "incidents_total", &[("kind", "overflow_upstream")]), 1.0);
}

#[test]
fn the_log_keeps_whole_lines_after_a_torn_one_and_after_truncation() {
    let mut proxy = Running::new(&provider(), "--report log");
    fs::write(proxy.log(), "{\"torn").unwrap();
    proxy.call("", SMALL);
    proxy.wait_for_lines(2);
    assert_eq!(json_lines(&fs::read_to_string(proxy.log()).unwrap()["{\"torn\n".len()..]).len(), 1);
    fs::write(proxy.log(), "").unwrap();
    proxy.call("", SMALL);
    proxy.stop();
    let log = fs::read_to_string(proxy.log()).unwrap();
    assert_eq!(json_lines(&log).len(), 1);
    snugfit::Stats::default().record_json(log.as_bytes()).unwrap();
}

#[test]
fn spans_join_the_callers_trace_outlast_a_busy_collector_and_are_flushed() {
    let was_asked = AtomicBool::new(false);
    let collector = Mock::answering(move |_| {
        (if was_asked.swap(true, Ordering::Relaxed) { 200 } else { 503 }, "{}".into())
    });
    let mut proxy = Running::new(&provider(), &format!("--budget 2000 --otlp {}", collector.url));
    let (trace, parent) = ("a1".repeat(16), "b2".repeat(8));
    proxy.call(&format!("traceparent: 00-{trace}-{parent}-01\r\n"), &swamped());
    proxy.call(&format!("traceparent: 00-{trace}-{parent}-00\r\n"), SMALL);
    proxy.call("traceparent: nonsense\r\n", SMALL);
    assert!(!proxy.stop().contains("lost"));

    let calls = collector.calls();
    assert!(calls[0].head.starts_with("POST /v1/traces ") && calls[0].head.contains("x-key: a b"));
    let batches = calls[1..].iter().map(|call| &call.body["resourceSpans"][0]["scopeSpans"][0]["spans"]);
    let spans: Vec<_> = batches.flat_map(|spans| spans.as_array().unwrap()).collect();
    let [child, root] = spans[..] else { panic!("{spans:?}") };
    assert!(child["traceId"] == trace && child["parentSpanId"] == parent && child["name"] == "chat gpt-4o");
    assert!(root["traceId"] != trace && root["parentSpanId"].is_null());
    let attributes = child["attributes"].as_array().unwrap();
    let value = |key: &str| &attributes.iter().find(|pair| pair["key"] == key).expect(key)["value"];
    assert_eq!(value("snugfit.status")["stringValue"], "fitted");
    assert!(value("snugfit.demand")["doubleValue"].as_f64().unwrap() > 1.0);
    assert_eq!(value("gen_ai.usage.input_tokens"), value("snugfit.tokens"));
    assert!(!["secret", "went well"].iter().any(|text| child.to_string().contains(text)));
}

#[test]
fn outputs_that_fail_cost_no_call_and_their_losses_are_counted() {
    let rejection = json!({"partialSuccess": {"rejectedSpans": "1"}});
    for collector in [Mock::sending(String::new()), Mock::replying(401, ""), Mock::replying(200, rejection)] {
        let has_full_disk = cfg!(target_os = "linux");
        let report = if has_full_disk { "/dev/full" } else { "log" };
        let mut proxy = Running::new(&provider(), &format!("--otlp {} --report {report}", collector.url));
        assert!(proxy.call("", SMALL).starts_with("HTTP/1.1 200"));
        let words = proxy.stop();
        assert!(words.contains("spans lost in all: 1"), "{words}");
        assert_eq!(words.contains("reports lost in all: 1"), has_full_disk, "{words}");
    }
}

#[test]
fn bad_settings_are_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let proxy = format!("proxy --upstream http://{address} --listen 127.0.0.1:0");
    run(&format!("{proxy} --metrics {address}"), "").assert_fails(2, "for metrics");
    run(&format!("{proxy} --otlp {address}"), "").assert_fails(2, "--otlp: expected a URL");
    let mut command = snugfit(&format!("{proxy} --otlp http://{address}"));
    let finished = feed(command.env("OTEL_EXPORTER_OTLP_HEADERS", "a=b,secret"), "");
    finished.assert_fails(2, "header 2 is malformed");
    assert!(!finished.stderr.contains("secret"));
}
