//! Tells an overflow from its look-alikes, and reads its figures where they are really stated.

use std::fmt::{self, Write};
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::json::{Document, Json};
use crate::marker::Thousands;
use crate::report::named_enum;

/// An error says what it has to say well within this.
pub(super) const LONGEST_ERROR: usize = 64 << 10;

/// What a provider's reply says went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Whether the request was over the model's context window, so that a shorter one will pass.
    pub overflow: bool,
    /// The kind of refusal.
    pub cause: Cause,
    /// The window, or the cap on input, if an overflow states it.
    pub limit: Option<u64>,
    /// The size that was held against `limit`, if it is stated and is more than a lower bound.
    pub requested: Option<u64>,
    /// The part of `requested` that is room for the reply, if it has one.
    pub reply: Option<u64>,
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.overflow {
            return write!(f, "Not an overflow ({})", self.cause);
        }
        f.write_str("An overflow")?;
        self.requested.iter().try_for_each(|&tokens| write!(f, ", of {} tokens", Thousands(tokens)))?;
        self.limit.iter().try_for_each(|&tokens| write!(f, ", with a limit of {}", Thousands(tokens)))
    }
}

named_enum! {
    /// The kinds of refusal.
    Cause {
        /// Too many tokens for the context window.
        Overflow = "overflow",
        /// Too many tokens or calls for now. Waiting helps, and it says nothing of the window.
        RateLimit = "rate_limit",
        /// Too many bytes, in the request or in one field.
        ByteLimit = "byte_limit",
        /// A longer reply was asked for than the model can give.
        OutputLimit = "output_limit",
        /// A thinking block follows another prefix than the one that produced it.
        StaleThinking = "stale_thinking",
        /// The server does not know the `block_binding` setting.
        BindingUnsupported = "binding_unsupported",
        /// Some other error, or none.
        Other = "other",
    }
}

/// Patterns ignore case. `#` stands for a number, which is captured.
fn pattern(alternatives: &[&str]) -> Regex {
    let any = alternatives.join("|").replace('#', r"(\d{1,3}(?:,\d{3})+|\d+)");
    regex::RegexBuilder::new(&any)
        .case_insensitive(true)
        .unicode(false)
        .build()
        .expect("the pattern is valid")
}

/// The first that matches names the cause.
static CAUSES: LazyLock<[(Cause, Regex); 7]> = LazyLock::new(|| {
    let rate = [
        "rate[ _-]?limit",
        r"per (min|minute|hour|day)\b",
        r"\b[io]?tp[md]\b",
        "throttl",
        "quota",
        "please wait",
    ];
    let overflow = [
        "context[ _](length|window|size|limit)[ _](is |was |has been )?exceeded|exceed_context_size",
        "(prompt|input|conversation|context)[ _](is[ _]|was )?too[ _](long|large)",
        "maximum (context|prompt|supported sequence) (length|window|size) (is|of)",
        "context (length|window) exceeds|but the configured context size is|prompt ?超长",
        r"prompt token count of \d+ exceeds|exceeds maximum allowed token size|max size: \d+ tokens",
        // vLLM gives the reply what is left of the window. Some clients send -1 themselves.
        r"max_tokens must be at least ?1, got -([2-9]|\d\d)",
        r"(exceed(s|ed)?|longer than|greater than|larger than|too (large|long) for)[ -~]{0,50}context[ _](length|window|size|limit)",
        r"(input|prompt)[ -~]{0,60}(exceed(s|ed)?|longer than|greater than) [ -~]{0,40}(tokens allowed|maximum (allowed |model |input )?length|token limit|limit of \d+ tokens|max_model_len|max_seq_len|max_num_tokens)",
        "exceeded model token limit|token limit exceeded|model_max_prompt_tokens_exceeded",
        "reduce the length of the (messages|prompt|input)",
        r"`inputs`( tokens \+ `max_new_tokens`)? must (be <=|have less than)",
        "loaded with context length of only",
        r"too many (input )?tokens[:.]|too many (total text bytes|input tokens)|range of input length should be|prompt exceeds max length|tokens_limit_reached",
    ];
    let output = [
        r"max(_completion|_output|_new|output)?_?tokens[ -~]{0,80}(too large|must be|cannot be|maximum|range|at most|exceed)",
        "maximum tokens you requested exceeds|range of max_tokens",
    ];
    let bytes = [
        "(request|payload|entity|body)[ _](size )?(is )?too[ _]large",
        "string_above_max_length",
        "(request|payload) (size )?exceeds",
    ];
    [
        (Cause::RateLimit, pattern(&rate)),
        (
            Cause::StaleThinking,
            pattern(&["invalid `?signature`? in `?thinking`? block", "bound to a different conversation"]),
        ),
        // Cohere opens this with the words of an overflow.
        (Cause::OutputLimit, pattern(&["too many tokens: max tokens must be"])),
        (Cause::Overflow, pattern(&overflow)),
        (Cause::BindingUnsupported, pattern(&["block_binding", "thinking-binding-controls"])),
        (Cause::OutputLimit, pattern(&output)),
        (Cause::ByteLimit, pattern(&bytes)),
    ]
});

static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"n_ctx: #",
        r"> # maximum|limit: \d+ \+ \d+ > #",
        r"# maximum context",
        r"(?:(?:context|allowed|model|maximum (?:prompt|input)) (?:length|window|size)|tokens allowed|token limit|limit|budget|max_model_len|max_seq_len|max_num_tokens|max size|max input tokens)(?: is| of)?(?: only)?[ :=(]+#",
        r"must (?:be <=|have less than) #|should be \[\d+, ?#\]|model is limited to #",
        r"(?:limit for this model|context length of [!-~]+|sequence length) is (?:just )?#|allowed token size #|\) cannot exceed #",
    ])
});

/// vLLM's "at least" and its count of characters match none of these.
static REQUESTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"(?:resulted in|requested(?: about| a total of|:)?|contains|request has|given:|n_prompt_tokens:|n_keep:|keep the first|context limit:) #(?:\s+(?:tokens|input tokens|`inputs`|exceeds|\+)|[>)\n]|$)",
        r"(?:input|prompt|request|message)(?: token count| length| tokens)? \((?:length )?#(?: tokens)?\)",
        r"(?:current length is|too long:|token count of|prompt (?:is|has|of length)|request will take|- received) #|input length # exceeds",
    ])
});

/// The reply's part where it is included in the size, and where it is to be added.
static REPLY_INCLUDED: LazyLock<Regex> =
    LazyLock::new(|| pattern(&[r"#(?: tokens)? (?:in|for) the (?:completion|output)"]));
static REPLY_BESIDE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"\d \+ # >",
        "# `max_new_tokens`",
        "is too large: #",
        "requested # (?:output tokens|to generate)",
        "so generating # tokens",
    ])
});

/// Reads a provider's reply: its status, if known, and its body, one event of a stream, or an
/// exception's message.
pub fn diagnose(status: Option<u16>, body: &str) -> Diagnosis {
    let body = &body[..body.floor_char_boundary(LONGEST_ERROR)];
    // A model may well talk of overflows, so a success has to be shaped as an error.
    let text: String = match status {
        Some(200..300) => errors_in(body).map(words).collect(),
        _ => words(body),
    };
    // This is MiniMax's code for any invalid request, and no limit.
    let text = text.replace("exceeds limit (2013)", "exceeds limit");
    let stated = CAUSES.iter().find(|(_, pattern)| pattern.is_match(&text)).map(|&(cause, _)| cause);
    let cause = match (status, stated) {
        (Some(429), _) => Cause::RateLimit,
        (Some(413), None) => Cause::ByteLimit,
        (_, stated) => stated.unwrap_or(Cause::Other),
    };
    let overflow = cause == Cause::Overflow;
    let figure = |pattern: &Regex| {
        let found = pattern.captures(if overflow { &text } else { "" })?;
        found.iter().skip(1).flatten().next()?.as_str().replace(',', "").parse::<u64>().ok()
    };
    let (limit, beside) = (figure(&LIMIT).filter(|&limit| limit > 0), figure(&REPLY_BESIDE));
    let requested = figure(&REQUESTED).map(|size| size.saturating_add(beside.unwrap_or(0)));
    Diagnosis { overflow, cause, limit, requested, reply: beside.or(figure(&REPLY_INCLUDED)) }
}

/// The errors in a body that came with a success status: itself, or events of its stream.
pub(super) fn errors_in(body: &str) -> impl Iterator<Item = &str> {
    let is_error = |event: &&str| {
        event.contains("\"error\"")
            && Document::parse(event).is_some_and(|document| {
                let event = document.root().elements().next().unwrap_or(document.root());
                event.has("error")
                    || event.get("type").text() == "error"
                    || event.get("response").has("error")
            })
    };
    let events = body.lines().map(|line| line.strip_prefix("data:").unwrap_or(line));
    // Bedrock's stream is binary, and names an exception in the header of its frame.
    let exception = body.find(":exception-type\u{7}\0").map(|start| &body[start..]);
    std::iter::once(body).filter(is_error).take(1).chain(events.filter(is_error)).chain(exception).take(1)
}

/// An error's words, with JSON unescaped, and less any echo of the request.
fn words(error: &str) -> String {
    fn gather(value: Json<'_>, name: &str, depth: usize, text: &mut String) {
        const ECHOES: [&str; 6] = ["input", "messages", "prompt", "request", "instructions", "output"];
        if depth > 8 || ECHOES.contains(&name) {
            return;
        }
        if value.is_string() {
            let string = value.text();
            match Document::parse(&string) {
                Some(inner) => gather(inner.root(), name, depth + 1, text),
                None => text.extend([&*string, "\n"]),
            }
        } else if let Some(number) = value.as_u64() {
            let _ = writeln!(text, "{name}: {number}");
        }
        value.elements().for_each(|element| gather(element, name, depth + 1, text));
        value.members().for_each(|(key, member)| gather(member, &key.text(), depth + 1, text));
    }
    let Some(document) = Document::parse(error) else {
        return error.replace("\\u003e", ">").replace("\\u003c", "<");
    };
    let root = document.root();
    let mut text = String::new();
    gather(root.get("response").get("error").or(root), "", 0, &mut text);
    text
}
