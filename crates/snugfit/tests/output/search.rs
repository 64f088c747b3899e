use super::*;

fn first_match(output: &str, search: &str) -> String {
    let answer = ask(output, json!({"search": search}), 500);
    answer.content.lines().next().unwrap_or(&answer.footer).to_owned()
}

#[test]
fn any_row_of_a_large_result_is_the_first_match() {
    let value = rows(2_400);
    let output = value.to_string();
    assert!(tokens(&output) >= 60_000);
    for id in (0..2_400).step_by(149).chain([1, 2, 2_399]) {
        let row = format!("/rows/{id}: {}", value["rows"][id]);
        assert_eq!(first_match(&output, &format!("USER-{id}")), row);
        assert_eq!(first_match(&output, &format!(r#""id": {id}"#)), row);
    }
}

#[test]
fn whole_words_come_first() {
    assert_eq!(first_match(r#"["user-421", "user-42"]"#, "user-42"), r#"/1: "user-42""#);
}

#[test]
fn text_is_found_however_json_spells_it() {
    let output = r#"[{"a": "Z\u00fcrich"}, {"a": "x\/y \"z\""}, {"a" : 5}, {"a": "\ud83d\ude00\u003c"}, {"a": "b\nc (.*"}]"#;
    for (index, search) in ["ZÜRICH", r#"x/y "z""#, r#""a":5"#, "😀<", "b c (.*"].into_iter().enumerate() {
        assert!(first_match(output, search).starts_with(&format!("/{index}: {{")), "{search}");
    }
    assert!(first_match(output, "absent").contains("no matches"));
}

#[test]
fn a_search_leads_into_long_strings() {
    let output = json!({"json": rows(200).to_string(), "log": log(500)}).to_string();
    assert!(first_match(&output, "user-150").starts_with("/json/rows/150: {"));
    let offset = log(299).len();
    assert_eq!(
        first_match(&output, "step 300"),
        format!("/log, line 300, offset {offset}: step 300 went well")
    );
    assert!(ask(&output, json!({"pointer": "/log", "offset": offset}), 200).content.starts_with("step 300"));
}

#[test]
fn offsets_reach_every_match_once() {
    let (output, mut offset, mut found) = (log(300), Some(0), 0);
    while offset.is_some() {
        let answer = ask(&output, json!({"search": "went", "offset": offset}), 300);
        for line in answer.content.lines() {
            found += 1;
            assert!(line.ends_with(&format!(": step {found} went well")), "{line}");
        }
        offset = answer.next;
    }
    assert_eq!(found, 300);
}

#[test]
fn a_match_is_found_once_wherever_it_lies_in_a_long_line() {
    for before in [(8 << 20) - 3, (8 << 20) - (8 << 10) - 3, (8 << 20) - (8 << 10) + 3] {
        let output = [&"-".repeat(before), "needle", &"-".repeat(20_000)].concat();
        let answer = ask(&output, json!({"search": "needle"}), 300);
        assert!(answer.content.contains("-needle-") && answer.footer.contains("1 to 1 of 1."), "{answer}");
    }
}

#[test]
fn deep_json_and_dense_rows_stay_within_the_budget() {
    let deep = ["[".repeat(120), format!("\"needle {}\"", "x ".repeat(900)), "]".repeat(120)].concat();
    assert!(first_match(&deep, "needle").starts_with("/0/0/"));
    let dense = json!([{"id": "needle", "text": "1,".repeat(480)}]).to_string();
    assert!(first_match(&dense, "needle").starts_with(r#"/0: {"id":"needle""#));
}
