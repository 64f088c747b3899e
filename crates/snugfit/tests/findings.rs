//! `incomplete_input` findings, on invented outputs.

use serde_json::{Value, json};
use snugfit::{Error, FindingKind, Options, Passage, Status, incomplete_input};

#[test]
fn cut_outputs_are_noticed() {
    let round = "word ".repeat(799) + "unfin";
    let cut = [
        "a\n... [212 lines truncated] ...\nz",
        "start…5120 tokens truncated…end",
        "a\n[... omitted 44 of 300 lines ...]\nz",
        "<persisted-output>\nOutput too large (61.2KB). Full output saved to: /tmp/a.txt",
        "File content (1.5KB) exceeds maximum allowed size (1KB).",
        "IMPORTANT: The file content has been truncated.\nalpha",
        "alpha\n(File has more lines. Use 'offset' to read on)",
        "Showing 1-20 of 412 issues\n#1 Crash",
        "a\n[Showing lines 90-100 of 100. Full output: /tmp/a.log]",
        "    a\n0   1\n..  ..\n99  4\n\n[100 rows x 1 columns]",
        "1 a\n# ℹ 90 more rows",
        "[1] 1 2\n [ reached getOption(\"max.print\") -- omitted 800 entries ]",
        "a.js:1:[Omitted long matching line]",
        "a.js:1:var a [... omitted end of long line]",
        "[Line 1 is 50KB, exceeds 30KB limit. Read it in parts]",
        "alpha\n... output capped at 30000 chars ...",
        "| a |\nonly showing top 20 rows",
        "HTTP/2 200\nlink: <https://example.com/a?page=2>; rel=\"next\"\n\n[1, 2]",
        "<List><IsTruncated>true</IsTruncated></List>",
        "Page 1 of 9\nalpha\nPage 2 of 9\nbeta",
        r#"{"ok": true, "members": [1], "response_metadata": {"next_cursor": "dXNl"}}"#,
        r#"{"Contents": [{}], "IsTruncated": true}"#,
        r#"{"data": {"issues": {"nodes": [], "pageInfo": {"hasNextPage": true}}}}"#,
        r#"{"count": 90, "next": "https://example.com/a?page=2", "results": [1]}"#,
        r#"{"startAt": 0, "total": 90, "issues": [1]}"#,
        r#"{"content": [{"type": "text", "text": "{\"files\": [], \"nextPageToken\": \"x\"}"}]}"#,
        "{'data': [(1,), (2,)], 'note': None, 'has_more': True}",
        "meta=None content=[TextContent(type='text', text='a\\n[Output truncated]')]",
        "{\"id\": 1}\n{\"id\": 2}\n{\"id",
        r#"[{"name": "Ad"#,
        &round,
    ];
    let missed: Vec<_> = cut.iter().filter(|text| incomplete_input(text, None, None).is_empty()).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn look_alikes_are_not() {
    let whole = [
        "print(\"[5 lines truncated]\")",
        "  12\t// Output truncated here\n  13\treturn { truncated: true };",
        "text += `\\n... (${rest} more lines)`;",
        "If the output is truncated, call again.",
        "src/truncated.rs\nsrc/omitted.rs",
        "[Read 12 lines (total: 12 lines, 0 remaining)]",
        "Showing 12 of 12 issues",
        "The proof is on page 3 of 12 in the appendix.",
        "\tat a.B.c(B.java:1)\n\t... 23 more",
        "[INFO] started",
        "- Output capped at 4,096 tokens.",
        "a\n[snugfit: 40 lines omitted.]\nz",
        r#"{"total_count": 90, "items": [1, "[snugfit: first 1 of 90 items shown.]"]}"#,
        r#"{"items": [{"sku": "a", "price": 40}], "total": 40}"#,
        r#"[{"text": "a", "truncated": true, "next_page": 2}]"#,
        r#"{"data": [1], "has_more": false, "next_cursor": "abc"}"#,
        r#"{"offset": 89, "total": 90, "results": [1]}"#,
    ];
    let flagged: Vec<_> =
        whole.iter().filter(|text| !incomplete_input(text, None, None).is_empty()).collect();
    assert!(flagged.is_empty(), "{flagged:#?}");
}

#[test]
fn rows_are_compared_with_the_limit() {
    let tables = [
        "id,n\n1,a\n2,b",
        " id\n----\n 1\n 2\n(2 rows)",
        "| id |\n|---|\n| 1 |\n| 2 |",
        "[(1, 'a'), (2, 'b')]",
    ];
    for table in tables {
        let signs = |limit| {
            incomplete_input(table, Some(&format!(r#"{{"sql": "select * from t limit {limit};"}}"#)), None)
        };
        assert_eq!(signs(2), ["it has 2 rows, exactly the limit in its call"], "{table}");
        assert!(signs(3).is_empty(), "{table}");
    }
}

#[test]
fn no_prefix_or_splice_panics() {
    let text =
        "é[{'a': ('ü',), \"Page 1 of 99999999999999999999\"}]\n…Showing 0 of 3 lines 2 more lines… offset 0é";
    let cuts: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    for (&end, &start) in cuts.iter().flat_map(|end| cuts.iter().map(move |start| (end, start))) {
        let spliced = [&text[..end], &text[start..]].concat();
        assert!(incomplete_input(&spliced, Some(&spliced), None).iter().all(|why| why.is_ascii()));
    }
}

fn conversation(exchanges: &[(Value, Value)]) -> String {
    let mut messages = vec![json!({"role": "user", "content": "List them."})];
    for (number, (arguments, result)) in exchanges.iter().enumerate() {
        let id = format!("call_{number}");
        let function = json!({"name": "list", "arguments": arguments.to_string()});
        messages.push(json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]}));
        let content = result.as_str().map_or_else(|| result.to_string(), str::to_owned);
        messages.push(json!({"role": "tool", "tool_call_id": id, "content": content}));
    }
    json!({"model": "gpt-4o", "messages": messages}).to_string()
}

fn places(body: &str, options: &Options) -> Vec<String> {
    let findings = snugfit::count(body, options).unwrap().findings;
    assert_eq!(findings, snugfit::fit(body, options).unwrap().report.findings);
    findings
        .iter()
        .filter(|found| found.kind == FindingKind::IncompleteInput)
        .map(|found| found.at.to_string())
        .collect()
}

#[test]
fn a_page_is_complete_once_the_next_is_fetched() {
    let series = [
        [
            (json!({}), json!({"rows": [1], "next_cursor": "abc"})),
            (json!({"token": "abc"}), json!({"rows": [2]})),
        ],
        [
            (json!({"q": "a", "per_page": 2}), json!([1, 2])),
            (json!({"page": 2, "per_page": 2, "q": "a"}), json!([3])),
        ],
        [
            (json!({"sql": "SELECT a LIMIT 2"}), json!([1, 2])),
            (json!({"sql": "SELECT a LIMIT 9"}), json!([1, 2, 3])),
        ],
        [
            (json!({}), json!({"data": [1], "has_more": true})),
            (json!({"starting_after": "1"}), json!({"data": [2]})),
        ],
        [
            (json!({}), json!({"total_count": 2, "items": [1]})),
            (json!({"page": 2}), json!({"total_count": 2, "items": [2]})),
        ],
        [
            (json!({"path": "a"}), json!("x\n[1 more lines. Use offset=2]")),
            (json!({"path": "a", "offset": 2}), json!("y")),
        ],
    ];
    let options = Options::default();
    for [first, next] in series {
        let unrelated = (json!({"path": "other", "offset": 2}), json!("y"));
        assert_eq!(
            places(&conversation(&[first.clone(), unrelated]), &options),
            ["messages[2]"],
            "{first:?}"
        );
        assert!(places(&conversation(&[first.clone(), next]), &options).is_empty(), "{first:?}");
    }
}

#[test]
fn results_that_are_json_values_are_read() {
    let body = json!({"contents": [
        {"role": "user", "parts": [{"text": "List them."}]},
        {"role": "model", "parts": [{"functionCall": {"name": "list", "args": {"pageSize": 2}}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "list", "response": {"result": [1, 2]}}}]},
    ]});
    assert_eq!(places(&body.to_string(), &Options::with_budget(1000)), ["contents[2]"]);
}

#[test]
fn passages_are_read_as_excerpts() {
    let texts = ["Page 3 of 9\nalpha", "Page 1 of 9\nalpha\nPage 2 of 9\nbeta", "alpha [truncated]"];
    let passages = texts.map(|text| Passage { text: text.into(), ..Passage::default() }).to_vec();
    let options = Options { passages: Some(passages), ..Options::default() };
    assert_eq!(places(&conversation(&[]), &options), ["passages[1]", "passages[2]"]);
}

#[test]
fn expected_totals_go_by_call_then_by_tool() {
    let body = conversation(&[(json!({"q": "a"}), json!([1, 2])), (json!({"q": "b"}), json!([1, 2]))]);
    let options =
        Options::default().overridden_by(r#"{"expected_totals": {"list": 3, "call_0": 2}}"#).unwrap();
    assert_eq!(places(&body, &options), ["messages[4]"]);
}

#[test]
fn only_the_named_kinds_are_fatal() {
    let body = conversation(&[(json!({}), json!({"has_more": true}))]);
    let failing_on = |kind| snugfit::fit(&body, &Options { fail_on: vec![kind], ..Options::default() });
    assert!(failing_on(FindingKind::BrokenHistory).is_ok());
    let Err(Error::Rejected(rejection)) = failing_on(FindingKind::IncompleteInput) else {
        panic!("not rejected")
    };
    assert_eq!((rejection.report.status, &*rejection.fatal[0].why), (Status::Rejected, "has_more is true"));
}
