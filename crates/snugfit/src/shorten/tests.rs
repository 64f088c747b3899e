use serde_json::{Value, json};

use super::*;

fn quarter(text: &str) -> u64 {
    text.len().div_ceil(4) as u64
}

fn cut(text: &str, tokens: u64) -> String {
    let shortened =
        shorten(text, quarter(text), Weight::text(tokens), Style::ToolOutput, " Ask again.", quarter);
    assert!(quarter(&shortened) <= tokens, "{shortened}");
    assert_eq!(shortened.matches("Ask again.").count(), 1, "{shortened}");
    shortened
}

fn rows(count: usize) -> Vec<Value> {
    (0..count).map(|id| json!({"id": id, "name": format!("row {id}")})).collect()
}

#[test]
fn json_keeps_its_first_rows_and_the_fields_around_them() {
    let result = json!({"rows": rows(500), "total": 900, "z_next": "page-2"});
    let shortened: Value = serde_json::from_str(&cut(&result.to_string(), 200)).unwrap();
    let (marker, shown) = shortened["rows"].as_array().unwrap().split_last().unwrap();
    assert!(shown.len() > 20);
    assert_eq!(shown, rows(shown.len()));
    assert_eq!(*marker, format!("[snugfit: first {} of 500 items shown. Ask again.]", shown.len()));
    assert_eq!((&shortened["total"], &shortened["z_next"]), (&json!(900), &json!("page-2")));
}

#[test]
fn json_inside_a_string_stays_json() {
    let result = json!({"output": json!(rows(500)).to_string()});
    let shortened: Value = serde_json::from_str(&cut(&result.to_string(), 200)).unwrap();
    let inner: Vec<Value> = serde_json::from_str(shortened["output"].as_str().unwrap()).unwrap();
    assert_eq!(inner[..3], rows(3));
}

#[test]
fn awkward_json_still_parses_at_every_size() {
    let table: serde_json::Map<_, _> = (0..300).map(|key| (format!("key{key}"), json!(key))).collect();
    let awkward = [
        json!(table).to_string(),
        json!([{"body": "é".repeat(3000)}, 2]).to_string(),
        format!("{}{}", "[".repeat(100), "]".repeat(100)).replace("[]", &json!(rows(200)).to_string()),
        format!(r#"{{"{}": 1}}"#, "k".repeat(3000)),
        format!("[{}]", "7".repeat(3000)),
    ];
    for (text, tokens) in
        awkward.iter().flat_map(|text| (25..400).step_by(13).map(move |tokens| (text, tokens)))
    {
        serde_json::from_str::<Value>(&cut(text, tokens)).unwrap();
    }
}

#[test]
fn a_log_keeps_its_ends_and_its_failure() {
    let line = |n| if n == 400 { "ERROR disk full\n".into() } else { format!("check {n}: 0 failed\n") };
    let log: String = (0..1000).map(line).collect();
    let shortened = cut(&log, 200);
    assert!(shortened.starts_with("check 0: ") && shortened.ends_with("check 999: 0 failed\n"));
    assert!(shortened.contains("]\nERROR disk full\n[snugfit: "), "{shortened}");
    let omitted = |line: &str| line.strip_prefix("[snugfit: ")?.split(' ').next()?.parse::<usize>().ok();
    assert_eq!(shortened.lines().map(|line| omitted(line).unwrap_or(1)).sum::<usize>(), 1000);
}

#[test]
fn one_giant_line_is_cut_between_characters() {
    let shortened = cut(&"語".repeat(10_000), 100);
    let kept = shortened.matches('語').count();
    assert!(kept > 80);
    assert!(
        shortened.contains(&format!("語\n[snugfit: 9,{} characters omitted. Ask again.]\n語", 1000 - kept))
    );
}

#[test]
fn names_are_the_distinct_ids_and_paths() {
    let text = r#"{"order_id": "A-1029384", "note": "See src/main.rs.\nparseConfig failed \u00e9for A-1029384, plainly"}"#;
    assert_eq!(names(text).collect::<Vec<_>>(), ["A-1029384", "src/main.rs", "parseConfig"]);
    assert_eq!(list_within(names(text), 6, quarter), " A-1029384 src/main.rs");
}
