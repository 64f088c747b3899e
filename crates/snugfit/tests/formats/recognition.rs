use serde_json::{Value, json};
use snugfit::Format::{self, Anthropic, BedrockConverse, Gemini, Ollama, OpenAiChat, OpenAiResponses};
use snugfit::{InvalidKind, Options};
use snugfit_testkit::{Generator, Profile, wire};

use crate::{fit, long, say};

fn recognise(body: &Value) -> Result<Format, InvalidKind> {
    snugfit::count(&body.to_string(), &Options::default())
        .map(|count| count.format)
        .map_err(|error| error.kind)
}

#[test]
fn a_body_and_its_bare_history_are_recognised_in_every_format() {
    let conversation = Generator::new(1, Profile::AGENT).conversation(10);
    for &format in Format::ALL {
        let wire = wire(format.name());
        let body = wire.body(&conversation);
        assert_eq!(recognise(&body), Ok(format));
        assert_eq!(recognise(&body[wire.history_field]), Ok(format));
    }
}

#[test]
fn a_bare_array_comes_back_as_one_in_its_own_format() {
    type Spell = fn(&str, &str) -> Value;
    let spellings: [(Format, Spell); 6] = [
        (OpenAiChat, |role, text| say(role, text)),
        (OpenAiResponses, |role, text| say(role, json!([{"type": "input_text", "text": text}]))),
        (Anthropic, |role, text| {
            say(role, json!([{"type": "text", "text": text}, {"type": "search_result"}]))
        }),
        (Gemini, |role, text| json!({"role": role.replace("assistant", "model"), "parts": [{"text": text}]})),
        (BedrockConverse, |role, text| say(role, json!([{"text": text}]))),
        (Ollama, |role, text| json!({"role": role, "content": text, "thinking": ""})),
    ];
    for (format, spell) in spellings {
        let turns = [
            ("user", "Go."),
            ("assistant", &long()),
            ("user", "More."),
            ("assistant", "Done."),
            ("user", "Thanks."),
        ];
        let turns = turns.map(|(role, text)| spell(role, text));
        let fitted = fit(&json!(turns));
        assert_eq!((fitted.report.format, recognise(&fitted.body)), (format, Ok(format)));
        assert_eq!(fitted.body.as_array().expect("an array")[1..], turns[3..]);
    }
}

#[test]
fn any_typed_entry_without_a_role_is_a_responses_item() {
    assert_eq!(
        recognise(&json!([say("user", "Go."), {"type": "web_search_call", "id": "ws"}])),
        Ok(OpenAiResponses)
    );
}

#[test]
fn citations_and_server_tools_mark_anthropic() {
    for block in [
        json!({"type": "text", "text": "Nine.", "citations": [{"cited_text": "nine"}]}),
        json!({"type": "mcp_tool_use", "id": "a", "name": "f", "input": {}}),
    ] {
        assert_eq!(recognise(&json!([say("user", "Go."), say("assistant", json!([block]))])), Ok(Anthropic));
    }
}

#[test]
fn plain_messages_go_by_the_fields_around_them() {
    for (mut body, format) in [
        (json!({"model": "gpt-4o", "max_tokens": 9}), OpenAiChat),
        (json!({"model": "claude-sonnet-4-5", "max_tokens": 9}), Anthropic),
        (json!({"model": "anthropic/claude-sonnet-4.5", "max_tokens": 9, "provider": {}}), OpenAiChat),
        (json!({"model": "qwen3", "options": {"num_ctx": 4096}}), Ollama),
    ] {
        body["messages"] = json!([say("user", "Go.")]);
        assert_eq!(recognise(&body), Ok(format), "{body}");
    }
}

#[test]
fn marks_of_two_formats_ask_for_the_option() {
    let body = json!({"system": "Be brief.", "messages": [say("user", "Go."), say("tool", "ok")]});
    assert_eq!(recognise(&body), Err(InvalidKind::UnknownFormat));
}

#[test]
fn stream_options_do_not_rule_out_responses() {
    let body = json!({"previous_response_id": "r", "stream_options": {"include_obfuscation": false}});
    assert_eq!(recognise(&body), Ok(OpenAiResponses));
}
