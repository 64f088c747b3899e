//! End-to-end tests: each runs the `snugfit` binary as a user would.

mod cap;
mod completions;
mod count;
mod diagnose;
mod explain;
mod fit;
mod fleet;
mod input;
mod jsonl;
#[cfg(unix)]
mod metrics;
mod mock;
mod models;
mod pages;
mod policy;
mod proxy;
mod stats;
mod summaries;
mod tokenizer;
mod window;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const SMALL: &str = r#"{"model": "gpt-4o",  "messages": [{"role": "user", "content": "Grüße, 世界"}]}"#;

struct Finished {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Finished {
    #[track_caller]
    fn assert_fails(&self, status: i32, words: &str) {
        assert_eq!(self.status, status, "{}", self.stderr);
        assert!(self.stderr.contains(words), "{words:?} is not in {:?}", self.stderr);
    }

    #[track_caller]
    fn json(&self) -> Value {
        assert_eq!(self.status, 0, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// The command with `args`, which are split at spaces, and with all three streams piped.
fn snugfit(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_snugfit"));
    command.args(args.split_whitespace()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn feed(command: &mut Command, input: impl AsRef<[u8]>) -> Finished {
    let mut child = command.spawn().unwrap();
    let (stdin, input) = (child.stdin.take(), input.as_ref());
    let output = std::thread::scope(|scope| {
        // The command may rightly stop reading early, so a failed write is no fault.
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

fn run(args: &str, input: impl AsRef<[u8]>) -> Finished {
    feed(&mut snugfit(args), input)
}

fn run_with_reports(args: &str, input: impl AsRef<[u8]>) -> (Finished, Vec<Value>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let finished = feed(snugfit(args).arg("--report").arg(file.path()), input);
    (finished, json_lines(&std::fs::read_to_string(file.path()).unwrap()))
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A request whose tool result, `messages[2]`, has several thousand tokens.
fn swamped() -> String {
    let log: String = (0..1_000).map(|line| format!("step {line} went well\n")).collect();
    let call = json!({"id": "a", "type": "function", "function": {"name": "build", "arguments": "{}"}});
    let messages = json!([
        {"role": "user", "content": "Build it."},
        {"role": "assistant", "content": null, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": log},
    ]);
    json!({"model": "gpt-4o", "messages": messages}).to_string()
}
