//! Prints an agent's request in which one tool result, a test log, takes about 60,000 tokens.

use serde_json::json;

const TESTS: usize = 3_360;
const FAILING: usize = 2_107;

fn test_log() -> String {
    let areas = ["cart", "checkout", "invoice", "refund", "shipping", "stock", "tax"];
    let mut log = format!("collected {TESTS} items\n\n");
    for case in 0..TESTS {
        let verdict = match case {
            FAILING => "FAILED\nE   AssertionError: total is 19.98, expected 19.99",
            _ => "PASSED",
        };
        let (area, percent) = (areas[case * areas.len() / TESTS], (case + 1) * 100 / TESTS);
        log += &format!("tests/test_{area}.py::test_total[{case}] [{percent}%] {verdict}\n");
    }
    log + &format!("\n1 failed, {} passed in 84.12s\n", TESTS - 1)
}

fn main() {
    let request = json!({
        "model": "gpt-4o",
        "tools": [{"type": "function", "function": {
            "name": "shell",
            "description": "Run a command in the repository and return its output.",
            "parameters": {"type": "object", "properties": {"command": {"type": "string"}}},
        }}],
        "messages": [
            {"role": "system", "content": "You are a coding agent. Change only what the task needs."},
            {"role": "user", "content": "The nightly build is red. Find the failing test and fix it."},
            {"role": "assistant", "content": null, "tool_calls": [{
                "id": "call_1",
                "type": "function",
                "function": {"name": "shell", "arguments": r#"{"command": "pytest -v"}"#},
            }]},
            {"role": "tool", "tool_call_id": "call_1", "content": test_log()},
        ],
    });
    println!("{request}");
}
