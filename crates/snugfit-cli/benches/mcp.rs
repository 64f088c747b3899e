//! The time that `snugfit mcp` adds to a tool call. This program is also the server that it calls.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const CALLS: usize = 5_000;

fn main() -> io::Result<()> {
    if std::env::args().any(|arg| arg == "--serve") {
        return serve();
    }
    let (server, directory) = (std::env::current_exe()?, tempfile::tempdir()?);
    let mut direct = Peer::start(Command::new(&server).arg("--serve"))?;
    let mut wrapper = Command::new(env!("CARGO_BIN_EXE_snugfit"));
    wrapper.env("SNUGFIT_STORE", directory.path().join("store")).args(["mcp", "--"]).arg(&server);
    let mut wrapped = Peer::start(wrapper.arg("--serve"))?;

    println!(
        "| Result | Direct | Wrapped | Added | Direct, 99th | Wrapped, 99th |\n|---|---|---|---|---|---|"
    );
    for bytes in [100, 4_900] {
        let (mut plain, mut through) = (Vec::new(), Vec::new());
        for id in 0..CALLS {
            // Numbered, so that no count comes from a cache.
            let text = format!("Call {id} went as well as the one before. ").repeat(bytes / 30);
            let params = json!({"name": "echo", "arguments": {"text": &text[..bytes.min(text.len())]}});
            let call = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
            let call = format!("{call}\n");
            let ((direct_time, expected), (wrapped_time, answer)) =
                (direct.call(&call)?, wrapped.call(&call)?);
            assert_eq!(answer, expected);
            plain.push(direct_time);
            through.push(wrapped_time);
        }
        let [(plain, plain_tail), (through, through_tail)] = [plain, through].map(|mut times| {
            times.sort();
            (times[CALLS / 2], times[CALLS * 99 / 100])
        });
        let added = through.saturating_sub(plain);
        println!(
            "| {bytes} bytes | {plain:.0?} | {through:.0?} | {added:.0?} | {plain_tail:.0?} | {through_tail:.0?} |"
        );
    }
    direct.child.wait().and(wrapped.child.wait()).map(drop)
}

fn serve() -> io::Result<()> {
    for line in io::stdin().lines() {
        let call: Value = serde_json::from_str(&line?)?;
        let result = json!({"content": [{"type": "text", "text": call["params"]["arguments"]["text"]}]});
        let response = json!({"jsonrpc": "2.0", "id": call["id"], "result": result});
        io::stdout().write_all(format!("{response}\n").as_bytes())?;
    }
    Ok(())
}

struct Peer {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Peer {
    fn start(command: &mut Command) -> io::Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        Ok(Self { output: BufReader::new(child.stdout.take().expect("it is piped")), child })
    }

    fn call(&mut self, line: &str) -> io::Result<(Duration, String)> {
        let (start, mut answer) = (Instant::now(), String::new());
        self.child.stdin.as_mut().expect("it is piped").write_all(line.as_bytes())?;
        self.output.read_line(&mut answer)?;
        Ok((start.elapsed(), answer))
    }
}
