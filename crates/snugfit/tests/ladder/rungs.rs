//! Each rung is used only when those below it are not enough.

use serde_json::json;

use crate::{agent, chat, fit, is_refused, passages, prose, say};

#[test]
fn a_huge_new_result_is_capped_before_any_passage_or_step_goes() {
    let fitted = fit(&agent(&[("read", 200), ("read", 9000)]), json!({"passages": passages(2)}));
    assert_eq!(fitted.kinds(), ["cap_tool_result"]);
}

#[test]
fn passages_go_before_history() {
    assert_eq!(fit(&chat(6), json!({"passages": passages(12)})).kinds(), ["drop_passage"]);
}

#[test]
fn old_results_are_cleared_before_steps_go() {
    assert_eq!(fit(&agent(&[("read", 400); 6]), json!({})).kinds(), ["clear_tool_result"]);
    assert!(fit(&agent(&[("read", 400); 60]), json!({})).kinds().contains(&"drop_history"));
}

#[test]
fn history_goes_before_the_task_is_shortened() {
    let mut messages = chat(8);
    messages[0] = say("user", prose("task", 1200));
    assert_eq!(fit(&messages, json!({})).kinds(), ["drop_history"]);
    messages[0] = say("user", prose("task", 5000));
    assert!(fit(&messages, json!({})).kinds().contains(&"shorten_user_input"));
}

#[test]
fn the_reserve_gives_way_before_the_question_is_shortened() {
    let question = prose("question", 1800);
    let options = json!({"passages": passages(9), "passage_reserve": 0.5, "cut_user_input": true});
    let fitted = fit(&[say("user", &*question)], options);
    assert_eq!(fitted.kinds(), ["drop_passage"]);
    assert!(fitted.has(&question));
}

#[test]
fn the_latest_message_is_cut_only_on_request_and_instructions_never() {
    let long = [say("user", prose("question", 5000))];
    assert!(is_refused(&long, json!({})));
    assert_eq!(fit(&long, json!({"cut_user_input": true})).kinds(), ["shorten_user_input"]);
    let rules = [say("system", prose("rule", 5000)), say("user", "Hello.")];
    assert!(is_refused(&rules, json!({"cut_user_input": true, "passages": passages(3)})));
}

#[test]
fn the_ladder_stops_where_it_is_told_to() {
    let needs = [
        (agent(&[("read", 9000)]), json!({})),
        (chat(6), json!({"passages": passages(12)})),
        (chat(20), json!({})),
        (vec![say("user", prose("question", 5000))], json!({"cut_user_input": true})),
    ];
    for (needed, (messages, options)) in needs.iter().enumerate() {
        let with = |name: &str, value| {
            let mut options = options.clone();
            options[name] = value;
            options
        };
        assert!(is_refused(messages, with("strict", json!(true))));
        for (allowed, rung) in ["cap", "passages", "history", "user_input"].into_iter().enumerate() {
            assert_eq!(
                is_refused(messages, with("stop_after", json!(rung))),
                allowed < needed,
                "{needed} {rung}"
            );
        }
    }
}
