use super::*;
use crate::Format;

fn figures(status: u16, body: &str) -> (Cause, Option<u64>, Option<u64>, Option<u64>) {
    let Diagnosis { cause, limit, requested, reply, .. } = diagnose(Some(status), body);
    (cause, limit, requested, reply)
}

#[test]
fn overflows_give_the_figures_that_they_state() {
    let cases = [
        (
            "maximum context length is 8,192 tokens. However, your messages resulted in 9,001 tokens.",
            8192,
            Some(9001),
            None,
        ),
        (
            "maximum context length is 800 tokens. However, you requested 900 tokens (700 in the messages, 200 in the completion).",
            800,
            Some(900),
            Some(200),
        ),
        (
            r#"{"error":{"message":"prompt is too long: 900 tokens \u003e 800 maximum"}}"#,
            800,
            Some(900),
            None,
        ),
        ("input length and `max_tokens` exceed context limit: 700 + 200 > 800", 800, Some(900), Some(200)),
        (
            "The input token count (900) exceeds the maximum number of tokens allowed (800).",
            800,
            Some(900),
            None,
        ),
        (
            "`inputs` tokens + `max_new_tokens` must be <= 800. Given: 700 `inputs` tokens and 200 `max_new_tokens`",
            800,
            Some(900),
            Some(200),
        ),
        (
            r#"{"error":{"type":"exceed_context_size_error","n_prompt_tokens":900,"n_ctx":800}}"#,
            800,
            Some(900),
            None,
        ),
        (
            "maximum context length is 800 tokens. However, your prompt contains at least 801 input tokens",
            800,
            None,
            None,
        ),
        (
            "'max_tokens' is too large: 200. This model's maximum context length is 800 tokens and your request has 700 input tokens",
            800,
            Some(900),
            Some(200),
        ),
        (
            "The decoder prompt (length 900) is longer than the maximum model length of 800.",
            800,
            Some(900),
            None,
        ),
        ("prompt token count of 900 exceeds the limit of 800 tokens", 800, Some(900), None),
        ("Your request exceeded model token limit: 800 (requested: 900)", 800, Some(900), None),
        ("Input length (900) exceeds the maximum context length (800).", 800, Some(900), None),
        ("Range of input length should be [1, 800]", 800, None, None),
        (
            r#"{"error":{"message":"Provider returned error","metadata":{"raw":"{\"message\":\"prompt is too long: 900 tokens > 800 maximum\"}"}}}"#,
            800,
            Some(900),
            None,
        ),
    ];
    for (body, limit, requested, reply) in cases {
        assert_eq!(figures(400, body), (Cause::Overflow, Some(limit), requested, reply), "{body}");
    }
}

#[test]
fn other_hosts_overflows_are_read_in_their_own_words() {
    // Each line has the limit, the size and the reply's part, or a dash, and then the message.
    let cases = "\
        800 - - too many tokens: size limit exceeded by 100 tokens. The limit for this model is 800 tokens.
        800 900 - too many tokens: total number of tokens (prompt and prediction) cannot exceed 800 - received 900.
        800 900 - Please reduce the length of the messages or completion. Current length is 900 while limit is 800
        800 900 - The prompt is too long: 900, model maximum context length: 800
        - - - invalid params, context window exceeds limit (2013)
        - - - Prompt 超长
        800 - - Request body too large for gpt-4.1 model. Max size: 800 tokens.
        800 900 - prompt token count of 900 exceeds the limit of 800
        800 900 200 Requested 200 to generate tokens, following a prompt of length 700, which exceeds the max limit of 800 tokens.
        800 900 - Input length 900 exceeds maximum allowed token size 800
        - - - max_tokens must be at least 1, got -736.
        800 900 - The maximum context length of DeepSeek-V3-0324 is 800. However, answering your request will take 900 tokens.
        800 900 1 The provided prompt is 899 tokens long, so generating 1 tokens requires a sequence length of 900, but the maximum supported sequence length is just 800!
        - - - Input Tokens Exceeded: Number of input tokens exceeds maximum length.
        8000 9000 - Prompt has 9,000 tokens, but the configured context size is 8,000 tokens";
    for case in cases.lines() {
        let words: Vec<_> = case.trim().splitn(4, ' ').collect();
        let figure = |index: usize| words[index].parse().ok();
        assert_eq!(figures(400, words[3]), (Cause::Overflow, figure(0), figure(1), figure(2)), "{case}");
    }
}

#[test]
fn look_alikes_teach_nothing() {
    let cases = [
        (413, "Request too large on tokens per minute (TPM): Limit 6000, Requested 9000", Cause::RateLimit),
        (429, "Too many tokens.", Cause::RateLimit),
        (400, "too many tokens: max tokens must be less than or equal to 4096", Cause::OutputLimit),
        (400, "Range of max_tokens should be [1, 8192]", Cause::OutputLimit),
        (400, "max_tokens must be at least 1, got -1.", Cause::OutputLimit),
        (413, "<html>nginx</html>", Cause::ByteLimit),
        (
            400,
            "max_tokens is too large: 9000. This model supports at most 4096 completion tokens",
            Cause::OutputLimit,
        ),
        (400, "messages.1.content.0: Invalid `signature` in `thinking` block.", Cause::StaleThinking),
        (
            422,
            r#"{"detail":[{"msg":"Field required","input":{"text":"prompt is too long: 9 tokens > 8 maximum"}}]}"#,
            Cause::Other,
        ),
        (
            200,
            r#"{"choices":[{"message":{"content":"The \"error\" was: prompt is too long: 9 tokens > 8 maximum"}}]}"#,
            Cause::Other,
        ),
    ];
    for (status, body, cause) in cases {
        assert_eq!(figures(status, body), (cause, None, None, None), "{body}");
    }
}

#[test]
fn an_error_inside_a_stream_is_found() {
    let events = "event: response.created\ndata: {\"type\":\"response.created\",\"response\":{\"error\":null}}\n\n\
        event: error\ndata: {\"type\":\"error\",\"code\":\"context_length_exceeded\"}\n\n";
    assert_eq!(figures(200, events).0, Cause::Overflow);
    let frame = "\0\0\u{f}:exception-type\u{7}\0\u{13}validationException{\"message\":\"Input is too long for requested model.\"}";
    assert_eq!(figures(200, frame).0, Cause::Overflow);
}

#[test]
fn usage_is_read_however_the_reply_is_split() {
    let anthropic = r#"data: {"message":{"usage":{"input_tokens":10,"cache_read_input_tokens":2000,"output_tokens":1}}}
        data: {"delta":{"text":"\"input_tokens\": 5, \"stop_reason\":\"length\""}}
        data: {"delta":{"stop_reason":"model_context_window_exceeded"},"usage":{"input_tokens":12,"output_tokens":345}}"#;
    let gateway = r#"{"choices":[{"finish_reason":"length"}],"usage":{"prompt_tokens":2012,"completion_tokens":345,"cache_read_input_tokens":2000}}"#;
    for (format, reply, stop) in
        [(Format::Anthropic, anthropic, Stop::Window), (Format::OpenAiChat, gateway, Stop::Length)]
    {
        for size in 1..=reply.len() {
            let mut reader = Reader::new(format, 200);
            reply.as_bytes().chunks(size).for_each(|chunk| reader.feed(chunk));
            assert_eq!(
                (reader.input_tokens(), reader.output_tokens(), reader.stop),
                (Some(2012), 345, Some(stop)),
                "{size}"
            );
        }
    }
}
