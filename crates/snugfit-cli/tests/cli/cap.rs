//! `cap`, `page` and `fit --store`.

use snugfit::output::{Handle, LARGEST_WHOLE, tool_definition};
use tempfile::TempDir;

use super::*;

fn with_store(directory: &TempDir, args: &str) -> Command {
    let mut command = snugfit(args);
    command.env("SNUGFIT_STORE", directory.path().join("store"));
    command
}

fn run_in(directory: &TempDir, args: &str, input: impl AsRef<[u8]>) -> Finished {
    feed(&mut with_store(directory, args), input)
}

fn log(name: impl std::fmt::Display, lines: usize) -> String {
    (1..=lines).map(|line| format!("{name} {line} went well\n")).collect()
}

const CAP: &str = "cap --budget 300 --model gpt-4o";

#[track_caller]
fn assert_round_trip(directory: &TempDir, output: &[u8]) {
    let (capped, handle) = (run_in(directory, CAP, output), Handle::of(output));
    assert!(capped.status == 0 && capped.stdout.contains(&handle.to_string()), "{}", capped.stderr);
    assert!(with_store(directory, &format!("page {handle} --all")).output().unwrap().stdout == output);
}

#[test]
fn output_that_fits_passes_byte_for_byte_and_makes_no_store() {
    let directory = TempDir::new().unwrap();
    let file = directory.path().join("output");
    for bytes in [&b""[..], b"\xef\xbb\xbfa\r\n\r\nb", b"\xff\xfea\0", b"\0\x80"] {
        std::fs::write(&file, bytes).unwrap();
        let finished = with_store(&directory, "cap").arg(&file).output().unwrap();
        assert_eq!((&*finished.stdout, &*finished.stderr), (bytes, &b""[..]));
    }
    assert!(!directory.path().join("store").exists());
}

#[test]
fn page_reads_searches_and_selects() {
    let directory = TempDir::new().unwrap();
    let output =
        json!({"rows": (0..500).map(|id| json!({"name": format!("user-{id}")})).collect::<Vec<_>>()})
            .to_string();
    assert_round_trip(&directory, output.as_bytes());
    let page = |args: &str| {
        run_in(&directory, &format!("page {} --model gpt-4o {args}", Handle::of(output.as_bytes())), "")
    };
    assert!(page("--search user-77").stdout.starts_with("/rows/77: {\"name\":\"user-77\"}\n[snugfit:"));
    assert!(page("--pointer /rows/3/name").stdout.starts_with("user-3\n"));
    assert!(page("--offset 9 --budget 200").stdout.starts_with(&output[9..99]));
    page("--pointer /x").assert_fails(2, "\"rows\"");
    page("--budget 5").assert_fails(2, "at least 200");
    run_in(&directory, "page out_00000000000000000000", "").assert_fails(2, "is not stored");
    run_in(&directory, "page out_00000000000000000000 --all", "").assert_fails(2, "is not stored");
    run_in(&directory, "page nonsense", "").assert_fails(2, "20 hex digits");
}

#[test]
fn binary_data_is_kept_exactly() {
    assert_round_trip(&TempDir::new().unwrap(), &(0..=255).collect::<Vec<u8>>().repeat(9_000));
}

#[test]
fn several_processes_create_and_share_one_store() {
    let directory = TempDir::new().unwrap();
    std::thread::scope(|scope| {
        for process in 0..8 {
            let directory = &directory;
            scope.spawn(move || assert_round_trip(directory, log(process / 2, 2_000).as_bytes()));
        }
    });
}

#[test]
fn a_kill_in_mid_write_loses_nothing_else() {
    let directory = TempDir::new().unwrap();
    let earlier = log("earlier", 500);
    assert_round_trip(&directory, earlier.as_bytes());
    let huge: Vec<u8> =
        (0..40).flat_map(|piece| format!("piece {piece:09}\n").repeat(1 << 16).into_bytes()).collect();
    let mut child = with_store(&directory, CAP).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    // Once the command has read this much, it is writing all that it held to the store.
    stdin.write_all(&huge[..LARGEST_WHOLE + (1 << 20)]).unwrap();
    while directory.path().join("store").metadata().unwrap().len() < 1 << 20 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    child.kill().unwrap();
    child.wait().unwrap();

    assert_eq!(
        run_in(&directory, &format!("page {} --all", Handle::of(earlier.as_bytes())), "").stdout,
        earlier
    );
    assert_round_trip(&directory, &huge);
}

#[test]
fn of_an_output_past_the_size_bound_the_start_is_kept_and_that_is_said() {
    let directory = TempDir::new().unwrap();
    let output = log("step", 40_000);
    let handle = Handle::of(output.as_bytes());
    run_in(&directory, &format!("{CAP} --store-mib 1"), &output).assert_fails(0, "raise --store-mib");
    let found = run_in(&directory, &format!("page {handle} --model gpt-4o --search 39999"), "").stdout;
    assert!(found.contains("no matches") && found.contains("too many to store"), "{found}");
    let all = run_in(&directory, &format!("page {handle} --all"), "");
    all.assert_fails(2, "only the start");
    assert!(all.stdout == output[..1 << 19]);
}

#[track_caller]
fn assert_capped_without_handle(capped: &Finished, words: &str) {
    capped.assert_fails(0, "the rest was not kept");
    assert!(capped.stderr.contains(words), "{}", capped.stderr);
    assert!(capped.stdout.contains("ask the tool for less") && !capped.stdout.contains("out_"));
}

#[test]
fn with_a_damaged_store_output_is_still_capped() {
    let directory = TempDir::new().unwrap();
    std::fs::write(directory.path().join("store"), log("not a database", 99)).unwrap();
    assert_capped_without_handle(&run_in(&directory, CAP, log("step", 500)), "damaged");
    run_in(&directory, "page out_00000000000000000000", "").assert_fails(2, "damaged");
}

#[cfg(unix)]
#[test]
fn when_the_disk_takes_no_more_output_is_still_capped() {
    let directory = TempDir::new().unwrap();
    assert_round_trip(&directory, log("earlier", 500).as_bytes());
    let mut limited = Command::new("sh");
    limited.args(["-c", &format!("trap '' XFSZ; ulimit -f 200; exec \"$0\" {CAP} --store-file \"$1\"")]);
    limited.arg(env!("CARGO_BIN_EXE_snugfit")).arg(directory.path().join("store"));
    limited.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = log("step", 20_000);
    assert_capped_without_handle(&feed(&mut limited, &output), "disk");
    assert_round_trip(&directory, output.as_bytes());
}

#[test]
fn fit_keeps_what_it_cuts_when_asked_to() {
    let directory = TempDir::new().unwrap();
    let mut request: Value = serde_json::from_str(&swamped()).unwrap();
    request["tools"] = json!([tool_definition(snugfit::Format::OpenAiChat)]);
    let output = request["messages"][2]["content"].as_str().unwrap();
    let handle = Handle::of(output.as_bytes()).to_string();
    assert!(!run_in(&directory, "fit --budget 1000", request.to_string()).stdout.contains(&handle));
    assert!(run_in(&directory, "fit --budget 1000 --store", request.to_string()).stdout.contains(&handle));
    assert_eq!(run_in(&directory, &format!("page {handle} --all"), "").stdout, output);
}

#[test]
fn output_that_arrived_cut_is_reported() {
    let directory = TempDir::new().unwrap();
    let page = r#"{"data": [{"id": 1}, {"id": 2}], "has_more": true}"#;
    let (finished, reports) = run_with_reports("cap", page);
    assert_eq!((finished.status, &*finished.stdout), (0, page));
    assert_eq!(reports[0]["findings"][0]["kind"], "incomplete_input");
    run_in(&directory, "cap --fail-on incomplete_input", page).assert_fails(1, "seems incomplete");
}
