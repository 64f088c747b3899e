use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc;
use std::time::Duration;

use snugfit::MAX_BODY_BYTES;

use crate::{SMALL, json_lines, run, run_with_reports, snugfit, swamped};

fn hopeless() -> String {
    SMALL.replacen('{', r#"{"snugfit": {"budget": 2}, "#, 1)
}

#[test]
fn every_request_gets_a_report_and_failures_get_their_line_number() {
    let input = format!("{SMALL}\r\n\r\n{{oops\n{}\n  \n{}", hopeless(), swamped());
    let (done, reports) = run_with_reports("fit --jsonl --budget 1000", input);
    let statuses: Vec<_> = reports.iter().map(|report| &report["status"]).collect();
    assert_eq!(statuses, ["unchanged", "invalid", "overflow", "fitted"]);
    assert!(done.stdout.starts_with(&format!("{SMALL}\n")));
    assert_eq!(json_lines(&done.stdout).len(), 2);
    done.assert_fails(2, "snugfit: line 3: column 2: ");
    done.assert_fails(2, "snugfit: line 4: does not fit");
    assert_eq!(done.stderr.lines().nth(2), Some("4 requests: 1 fitted, 1 unchanged, 1 refused, 1 invalid"));
}

#[test]
fn the_exit_status_is_the_worst_of_all_lines() {
    assert_eq!(run("fit --jsonl --budget 1000", "").status, 0);
    let done = run("fit --jsonl --budget 1000 --quiet", format!("{}\n{SMALL}\n", hopeless()));
    assert_eq!((done.status, done.stderr.lines().count()), (1, 1));
}

#[test]
fn the_stream_goes_on_past_an_oversized_line() {
    for excess in [1, 2, 100_000] {
        let input = format!("{}\n{SMALL}\n", "x".repeat(MAX_BODY_BYTES + excess));
        let (done, reports) = run_with_reports("fit --jsonl --budget 1000", input);
        done.assert_fails(2, "line 1: the request is over the limit of 64 MiB");
        assert_eq!((reports.len(), done.stdout), (2, format!("{SMALL}\n")));
    }
}

#[test]
fn a_co_process_gets_each_answer_and_report_before_it_sends_more() {
    let reports = tempfile::NamedTempFile::new().unwrap();
    let mut child = snugfit("fit --jsonl --budget 1000 --report").arg(reports.path()).spawn().unwrap();
    let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (sender, answers) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(stdout).lines().try_for_each(|line| sender.send(line.unwrap()))
    });
    // Neither a blank line nor the start of the next one may hold an answer back.
    for (sent, after) in ["\n", "\n\n", "\n "].into_iter().enumerate() {
        stdin.write_all(format!("{SMALL}{after}").as_bytes()).unwrap();
        // The timeout only turns a deadlock into a failure.
        assert_eq!(answers.recv_timeout(Duration::from_secs(120)).unwrap().trim(), SMALL);
        assert_eq!(std::fs::read_to_string(reports.path()).unwrap().lines().count(), sent + 1);
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for args in ["fit --budget 1000", "fit --budget 1000 --jsonl", "count", "window --keep 1"] {
        let mut child = snugfit(args).spawn().unwrap();
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(SMALL.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]), "{args}");
    }
}

#[test]
fn a_fatal_finding_gets_a_report_line_and_no_body() {
    let cut = SMALL.replacen('{', r#"{"snugfit": {"passages": ["alpha [truncated]"]}, "#, 1);
    let input = format!("{cut}\n{SMALL}\n");
    let (done, reports) = run_with_reports("fit --jsonl --fail-on incomplete_input", input.clone());
    assert_eq!([&reports[0]["status"], &reports[1]["status"]], ["rejected", "unchanged"]);
    assert_eq!(done.stdout, format!("{SMALL}\n"));
    done.assert_fails(1, "snugfit: line 1: rejected: incomplete_input at passages[0]");
    let counted = run("count --jsonl --fail-on incomplete_input", input);
    assert_eq!((counted.status, counted.stdout.lines().count()), (1, 2));
}
