//! The binary in front of shell scripts that stand for servers.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::*;

fn start(flags: &[&str], server: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_snugfit"));
    command.env("SNUGFIT_STORE", concat!(env!("CARGO_TARGET_TMPDIR"), "/mcp-store"));
    command.arg("mcp").args(flags).arg("--").args(server);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn send(wrapper: &Child, message: &Value) {
    writeln!(wrapper.stdin.as_ref().unwrap(), "{message}").unwrap();
}

/// Every descendant inherits standard error, so this returns only when all of them have gone.
fn finish(wrapper: Child) -> Output {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(wrapper.wait_with_output().unwrap()));
    receiver.recv_timeout(Duration::from_secs(60)).expect("a process was left behind")
}

fn last_message(output: &Output) -> Value {
    serde_json::from_str(str::from_utf8(&output.stdout).unwrap().lines().last().unwrap()).unwrap()
}

#[test]
fn a_server_that_dies_is_reported() {
    for (script, words) in [
        ("read -r _; printf '{\"id\":1,\"res'; exit 7", "exit status: 7"),
        ("sleep 120 & read -r _; kill -9 $$", "signal: 9"),
        ("read -r _; exec >&-; sleep 120", "closed its output"),
    ] {
        let mut wrapper = start(&[], &["sh", "-c", script]);
        send(&wrapper, &request(1, "ping", json!({})));
        let _still_open = wrapper.stdin.take();
        let output = finish(wrapper);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
        assert!(last_message(&output)["error"]["message"].as_str().unwrap().contains(words));
    }
}

#[test]
fn a_server_that_cannot_start_is_named() {
    let output = finish(start(&[], &["./no-such-server"]));
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot start the server ./no-such-server"));
}

#[test]
fn no_stubborn_child_or_grandchild_is_left_behind() {
    for signal in [None, Some(Signal::TERM), Some(Signal::INT), Some(Signal::KILL)] {
        let mut wrapper = start(&[], &["sh", "-c", "trap '' TERM INT HUP; sleep 120 & echo ready; wait"]);
        let mut line = String::new();
        BufReader::new(wrapper.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line, "ready\n");
        let _still_open = signal.map(|signal| {
            kill_process(Pid::from_child(&wrapper), signal).unwrap();
            wrapper.stdin.take()
        });
        assert_eq!(finish(wrapper).status.success(), signal != Some(Signal::KILL));
    }
}

#[test]
fn answers_still_arrive_after_the_input_ends() {
    let wrapper = start(&[], &["sh", "-c", r#"cat >/dev/null; echo '{"id":1,"result":{}}'"#]);
    send(&wrapper, &request(1, "ping", json!({})));
    let output = finish(wrapper);
    assert_eq!((output.status.code(), last_message(&output)), (Some(0), json!({"id": 1, "result": {}})));
}

#[test]
fn a_line_over_the_limit_becomes_an_error_and_the_session_goes_on() {
    let script = r#"read -r _; printf '{"result":"%050000d","id":2}\nafter\n' 0"#;
    let wrapper = start(&["--max-line-bytes", "1000"], &["sh", "-c", script]);
    send(&wrapper, &request(1, "ping", json!({"padding": "x".repeat(1_000)})));
    send(&wrapper, &request(2, "ping", json!({})));
    let output = String::from_utf8(finish(wrapper).stdout).unwrap();
    let [first, second, "after"] = output.lines().collect::<Vec<_>>()[..] else { panic!("{output}") };
    for (id, line) in [(1, first), (2, second)] {
        assert!(
            line.contains(&format!(r#""id":{id},"error""#)) && line.contains("--max-line-bytes"),
            "{line}"
        );
    }
}

#[test]
fn a_finding_goes_to_standard_error_and_the_result_passes() {
    let answer = response(1, &json!({"content": [text("[212 lines truncated]")]}));
    let wrapper = start(&[], &["sh", "-c", &format!("cat >/dev/null; echo '{answer}'")]);
    send(&wrapper, &request(1, "tools/call", json!({"name": "read"})));
    let output = finish(wrapper);
    assert_eq!(last_message(&output), answer);
    assert!(output.stderr.starts_with(br#"snugfit: the result of "read" seems incomplete"#), "{output:?}");
}
