//! `snugfit proxy` as a process. The proxy's own crate tests what it does with requests.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use crate::mock::Mock;
use crate::{json_lines, run, snugfit, swamped};

/// Sends one call through the proxy, and stops it with a signal. Returns the reply and standard error.
#[cfg(unix)]
fn one_call(proxy: &mut Command) -> (String, String) {
    let mut child =
        proxy.args(["--listen", "127.0.0.1:0", "--budget", "2000", "--no-probe"]).spawn().unwrap();
    let (mut stderr, mut words) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    stderr.read_line(&mut words).unwrap();
    let address = words.split(' ').find_map(|word| word.strip_prefix("http://")).expect(&words);

    let (mut client, body, mut reply) = (TcpStream::connect(address).unwrap(), swamped(), String::new());
    let head = "POST /v1/chat/completions?key=secret HTTP/1.1\r\nauthorization: secret\r\nconnection: close";
    write!(client, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
    client.read_to_string(&mut reply).unwrap();
    Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap();
    stderr.read_to_string(&mut words).unwrap();
    assert!(child.wait().unwrap().success(), "{words}");
    (reply, words)
}

#[test]
#[cfg(unix)]
fn it_fits_logs_without_secrets_and_stops_on_a_signal() {
    let (mock, directory) = (Mock::replying(200, "{}"), tempfile::tempdir().unwrap());
    let (reply, words) =
        one_call(snugfit(&format!("proxy --upstream {} --report log", mock.url)).current_dir(&directory));
    assert!(reply.contains("x-snugfit-status: fitted"), "{reply}");
    assert!(mock.calls()[0].head.contains("authorization: secret"));
    assert!(words.contains("200 openai-chat") && words.contains("of 2000"), "{words}");
    let log = std::fs::read_to_string(directory.path().join("log")).unwrap();
    assert_eq!(json_lines(&log)[0]["status"], "fitted");
    assert!(!log.contains("secret") && !words.contains("secret"));
}

#[test]
#[cfg(unix)]
fn a_finding_can_be_made_fatal_by_flag() {
    let mock = Mock::replying(200, "{}");
    let args = format!("proxy --upstream {} --expect-total build=5000 --fail-on incomplete_input", mock.url);
    let (reply, _) = one_call(&mut snugfit(&args));
    assert!(reply.contains("snugfit_rejected") && mock.calls().is_empty(), "{reply}");
}

#[test]
fn what_stops_it_from_starting_is_named() {
    run("proxy", "").assert_fails(2, "--upstream");
    run("proxy --upstream localhost:8080", "").assert_fails(2, "starts with http://");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    run(&format!("proxy --upstream http://{address} --listen {address}"), "")
        .assert_fails(2, "cannot listen on");

    let file = tempfile::NamedTempFile::new().unwrap();
    let args = format!("proxy --config {}", file.path().display());
    run(&args, "").assert_fails(2, "names no upstream");
    let utf16 = "\u{feff}\r\n[options]\r\nbudgte = 1\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    std::fs::write(&file, utf16.collect::<Vec<_>>()).unwrap();
    run(&args, "").assert_fails(2, "line 3: budgte: unknown option");
}

#[test]
#[cfg(unix)]
fn the_file_can_ask_for_metrics_spans_and_reports() {
    let [mock, collector] = [(); 2].map(|()| Mock::replying(200, "{}"));
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("proxy.toml");
    let text = format!("metrics = '127.0.0.1:0'\notlp = '{}'\nreport = 'log'", collector.url);
    std::fs::write(&file, text).unwrap();
    let (_, words) = one_call(snugfit(&format!("proxy --upstream {} --config", mock.url)).arg(file));
    assert!(words.contains("metrics are at http://127.0.0.1:"), "{words}");
    assert!(collector.calls()[0].head.starts_with("POST /v1/traces"));
    assert_eq!(json_lines(&std::fs::read_to_string(directory.path().join("log")).unwrap()).len(), 1);
}

#[test]
#[cfg(unix)]
fn only_https_goes_by_way_of_a_forward_proxy() {
    let (plain, forward) = (Mock::replying(200, "{}"), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://me:pass@{}", forward.local_addr().unwrap());
    let call = |upstream: &str| {
        let mut proxy = snugfit(&format!("proxy --upstream {upstream}"));
        one_call(proxy.envs([("HTTPS_PROXY", &*url), ("HTTP_PROXY", &url), ("NO_PROXY", "")])).0
    };
    assert!(call(&plain.url).starts_with("HTTP/1.1 200"));

    let tunnel = std::thread::spawn(move || {
        let mut stream = forward.accept().unwrap().0;
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        (head, BufReader::new(stream).bytes().next().unwrap().unwrap())
    });
    assert!(call(&plain.url.replace("http:", "https:")).starts_with("HTTP/1.1 502"));
    let (head, first_byte) = tunnel.join().unwrap();
    assert_eq!(head[0], format!("CONNECT {} HTTP/1.1", plain.url.split('/').nth(2).unwrap()));
    assert!(head.iter().any(|line| line.ends_with("Basic bWU6cGFzcw==")), "{head:?}");
    assert_eq!(first_byte, 0x16, "a TLS handshake");
}
