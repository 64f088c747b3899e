//! `snugfit proxy` as a process. The proxy's own crate tests what it does with requests.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use crate::mock::Mock;
use crate::{json_lines, run, snugfit, swamped};

#[test]
#[cfg(unix)]
fn it_fits_logs_without_secrets_and_stops_on_a_signal() {
    let (mock, directory) = (Mock::replying(200, "{}"), tempfile::tempdir().unwrap());
    let args =
        format!("proxy --upstream {} --listen 127.0.0.1:0 --budget 2000 --no-probe --report log", mock.url);
    let mut child = snugfit(&args).current_dir(&directory).spawn().unwrap();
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

    assert!(reply.contains("x-snugfit-status: fitted"), "{reply}");
    assert!(mock.calls()[0].head.contains("authorization: secret"));
    assert!(words.contains("200 openai-chat") && words.contains("of 2000"), "{words}");
    let log = std::fs::read_to_string(directory.path().join("log")).unwrap();
    assert_eq!(json_lines(&log)[0]["status"], "fitted");
    assert!(!log.contains("secret") && !words.contains("secret"));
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
