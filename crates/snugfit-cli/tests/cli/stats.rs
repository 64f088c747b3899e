//! `snugfit stats`.

#[path = "../../examples/fleet_log.rs"]
#[expect(dead_code, reason = "the example's `main` is not called")]
mod fleet_log;

use std::fs;

use serde_json::json;

use crate::{SMALL, feed, json_lines, run, run_with_reports, snugfit, swamped};

pub fn fleet(calls: u64, growing: &str) -> String {
    (0..calls).map(|call| fleet_log::report(call, calls, growing) + "\n").collect()
}

const HALF: &str = "{\"status\":\"unchanged\",\"model\":\"m\",\"budget\":100,\"requested\":50}\n";

#[test]
fn percentiles_are_within_a_percent_and_the_growing_block_is_named() {
    for growing in ["tool_results", "history"] {
        let log = fleet(10_000, growing);
        let (reports, figures) = (json_lines(&log), run("stats --json", &log).json());
        let models = figures["models"].as_array().unwrap();
        assert_eq!(models.len(), 3);
        for totals in models.iter().chain([&figures]) {
            let own = reports
                .iter()
                .filter(|report| totals["model"].is_null() || report["model"] == totals["model"]);
            let mut demands: Vec<f64> = own
                .map(|report| report["requested"].as_f64().unwrap() / report["budget"].as_f64().unwrap())
                .collect();
            demands.sort_by(f64::total_cmp);
            for (name, percent) in [("p50", 50), ("p95", 95), ("p99", 99), ("max", 100)] {
                let exact = demands[(demands.len() * percent).div_ceil(100) - 1];
                let given = totals["demand"][name].as_f64().unwrap();
                assert!((given / exact - 1.0).abs() < 0.01, "{name} is {given}, not {exact}");
            }
            assert_eq!(totals["calls"], demands.len());
            assert_eq!(totals["statuses"]["fitted"], demands.iter().filter(|&&demand| demand > 1.0).count());
            assert_eq!(totals["growth"]["block"], growing);
        }
        let percent = |name: &str| (100.0 * figures["demand"][name].as_f64().unwrap()).round();
        assert_eq!((percent("p50"), percent("p99")), (30.0, 96.0));
        let text = run("stats", &log).stdout;
        assert!(text.contains(&format!("{growing} grows from")), "{text}");
        assert!(text.lines().all(|line| line.len() <= 80), "{text}");
    }
}

#[test]
fn the_reports_of_fit_are_read_with_refusals_in_the_demand() {
    let refused = swamped().replacen('{', r#"{"snugfit":{"strict":true,"budget":100},"#, 1);
    let (_, reports) =
        run_with_reports("fit --jsonl --budget 900", [SMALL, &swamped(), &refused, "{"].join("\n"));
    let log: String = reports.iter().map(|report| format!("{report}\n")).collect();
    let figures = run("stats --json", &log).json();
    assert_eq!(figures["statuses"], json!({"unchanged": 1, "fitted": 1, "overflow": 1}));
    assert_eq!((&figures["rungs"], &figures["invalid"]), (&json!({"cap": 1}), &json!(1)));
    assert_eq!(figures["demand"]["max"], reports[2]["demand"]);
    assert!(run("stats", &log).stdout.contains("leave out 1 invalid request."));
}

#[test]
fn fail_above_fails_only_above() {
    run("stats --fail-above 0.49", HALF).assert_fails(1, "0.5000, which is above 0.49");
    run("stats --fail-above 49%", HALF).assert_fails(1, "above 0.49");
    let passed = run("stats --fail-above 0.5", HALF);
    assert_eq!((passed.status, &*passed.stderr), (0, ""));
    for limit in ["90", "NaN", "inf%", "-1"] {
        run(&format!("stats --fail-above={limit}"), HALF).assert_fails(2, "expected a ratio");
    }
}

#[test]
fn a_log_with_nothing_usable_never_passes() {
    for log in ["", "\n\n", r#"{"status":"invalid"}"#, r#"{"budget":0,"requested":5}"#, &HALF[..20]] {
        run("stats --fail-above 0.9", log).assert_fails(2, "nothing to check");
    }
}

#[test]
fn a_last_line_may_be_torn_at_any_byte() {
    let line =
        r#"{"model":"世\u00e9","demand":1.5e-7,"x":[true,null,-1],"blocks":{},"budget":1,"requested":1}"#;
    let folder = tempfile::tempdir().unwrap();
    let logs = (1..line.len()).map(|length| {
        let path = folder.path().join(length.to_string());
        fs::write(&path, [HALF.as_bytes(), &line.as_bytes()[..length]].concat()).unwrap();
        path
    });
    let done = feed(snugfit("stats --json").args(logs), "");
    assert_eq!([&done.json()["calls"], &done.json()["torn_lines"]], [&json!(line.len() - 1); 2]);
    assert!(done.stderr.contains("line 2: the last line is torn"), "{}", done.stderr);
}

#[test]
fn other_garbage_is_an_error_with_its_file_and_line() {
    let folder = tempfile::tempdir().unwrap();
    let torn_inside = format!("{}\n{HALF}", &HALF[..20]);
    for garbage in ["secret", "{secret}", "[1,2]", SMALL, r#"{"budget":"secret"}"#, &torn_inside] {
        fs::write(folder.path().join("a.jsonl"), format!("{HALF}\n{garbage}")).unwrap();
        let failed = feed(snugfit("stats a.jsonl").current_dir(&folder), "");
        failed.assert_fails(2, "a.jsonl, line 3: ");
        assert!(failed.stdout.is_empty() && !failed.stderr.contains("secret"), "{}", failed.stderr);
    }
}

#[test]
fn a_log_may_be_saved_as_utf_16_with_crlf() {
    let saved = format!("\u{feff}{HALF}\n{HALF}").replace('\n', "\r\n");
    let saved: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(run("stats --json", saved).json(), run("stats --json", HALF.repeat(2)).json());
}
