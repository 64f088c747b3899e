//! What a fit costs, beside the least work that any fitter must do. See `docs/performance.md`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use serde_json::Value;
use serde_json::value::RawValue;
use snugfit::{Count, Error, Options, Status};
use snugfit_testkit::{Conversation, Generator, Part, Profile, SHAPES, Shape, WIRES, Wire, wire};
use snugfit_tokens::Tokenizer;

const FORMATS: [&str; 2] = ["openai-chat", "anthropic"];
/// A name, the size in tokens, and the number of samples.
const SIZES: [(&str, u64, usize); 3] = [("4k", 4_000, 201), ("128k", 128_000, 31), ("1M", 1_000_000, 11)];
const GROWTH_SAMPLES: usize = 5;
const SHAPE_SAMPLES: u64 = 9;
const SHAPE_BYTES: usize = 500_000;

fn main() {
    header(&["Format", "Tokens", "First fit", "Parse + tokenize", "Ratio", "Next turn", "Split", "Ratio"]);
    for wire in FORMATS.map(wire) {
        for (name, tokens, samples) in SIZES {
            let (first, next) = (first_fit(wire, tokens, samples), next_turn(wire, tokens, samples));
            println!("| {} | {name} | {} | {} |", wire.name, first.cells(), next.cells());
        }
    }

    println!();
    header(&[&["Shape"], &WIRES.map(|wire| wire.name)[..]].concat());
    for shape in SHAPES {
        println!("| {} | {} |", shape.name, WIRES.map(|wire| first_and_next(&shape, wire)).join(" | "));
    }

    println!();
    header(&["Format", "Input", "Size", "First fit", "Growth"]);
    for wire in FORMATS.map(wire) {
        let chat = |messages: usize| Generator::new(1, Profile::CHAT).conversation(messages / 2 - 1);
        growth(wire, "messages", [("1,000", 1_000), ("10,000", 10_000), ("100,000", 100_000)], chat);
        for character in ['a', ' '] {
            let sizes = [("10 KB", 10_000), ("100 KB", 100_000), ("1 MB", 1_000_000)];
            growth(wire, &format!("{character:?} repeated"), sizes, |bytes| one_character(character, bytes));
        }
    }
}

/// Samples of a fit and of its baseline, taken in turn so that a busy machine slows both alike.
#[derive(Default)]
struct Comparison {
    fit: Vec<Duration>,
    baseline: Vec<Duration>,
}

impl Comparison {
    fn cells(self) -> String {
        let (fit, baseline) = (median(self.fit), median(self.baseline));
        format!("{fit:.1?} | {baseline:.1?} | {:.2}", fit.div_duration_f64(baseline))
    }
}

fn first_fit(wire: &Wire, tokens: u64, samples: usize) -> Comparison {
    let (_, body) = agent_request(wire, tokens);
    let body = body.to_string();
    let options = half_budget(&body);
    // The baseline counts with the vocabulary of the wire's model, as the fit must.
    let tokenizer = if wire.model.contains("claude") { Tokenizer::Claude3 } else { Tokenizer::O200k };
    let mut comparison = Comparison::default();
    for _ in 0..samples {
        snugfit::clear_cache();
        comparison.fit.push(time(|| fit(&body, &options)));
        comparison.baseline.push(time(|| tokenize(&serde_json::from_str(&body).unwrap(), tokenizer)));
    }
    comparison
}

/// Each sample adds a turn that the cache has never seen to a history that was just fitted.
fn next_turn(wire: &Wire, tokens: u64, samples: usize) -> Comparison {
    #[derive(serde::Deserialize)]
    struct Split<'a> {
        #[serde(borrow)]
        messages: Vec<&'a RawValue>,
    }

    let (mut generator, history) = agent_request(wire, tokens);
    let previous = history.to_string();
    let options = half_budget(&previous);
    snugfit::clear_cache();
    fit(&previous, &options);
    let mut comparison = Comparison::default();
    for _ in 0..samples {
        let mut body = history.clone();
        wire.append(&mut body, &generator.turn());
        let body = body.to_string();
        comparison.fit.push(time(|| fit(&body, &options)));
        comparison.baseline.push(time(|| serde_json::from_slice::<Split>(body.as_bytes()).unwrap().messages));
    }
    comparison
}

/// Milliseconds for a conversation of this shape, a new one for each sample, and for its next turn.
fn first_and_next(shape: &Shape, wire: &Wire) -> String {
    let sample = |seed| {
        let mut body = wire.body(&shape.conversation(seed, SHAPE_BYTES));
        let first = body.to_string();
        wire.append(&mut body, &Generator::new(seed, Profile::CHAT).turn());
        let (next, options) = (body.to_string(), halfway_budget(&first));
        snugfit::clear_cache();
        (time(|| fit(&first, &options)), time(|| fit(&next, &options)))
    };
    let (first, next) = (0..SHAPE_SAMPLES).map(sample).unzip();
    let [first, next] = [first, next].map(|samples| median(samples).as_secs_f64() * 1e3);
    format!("{first:.1} / {next:.1}")
}

/// Each size is ten times the one before, so linear growth shows as 10.
fn growth(wire: &Wire, input: &str, sizes: [(&str, usize); 3], make: impl Fn(usize) -> Conversation) {
    let mut previous = None;
    for (name, size) in sizes {
        let body = wire.body(&make(size)).to_string();
        let options = halfway_budget(&body);
        let sample = |_| {
            snugfit::clear_cache();
            time(|| fit(&body, &options))
        };
        let took = median((0..GROWTH_SAMPLES).map(sample).collect());
        let growth = previous.replace(took).map(|before| format!("{:.1}", took.div_duration_f64(before)));
        println!("| {} | {input} | {name} | {took:.1?} | {} |", wire.name, growth.unwrap_or_default());
    }
}

/// The shortest run of an agent whose strings hold `tokens` o200k tokens, and the generator to go on with.
fn agent_request(wire: &Wire, tokens: u64) -> (Generator, Value) {
    let mut generator = Generator::new(1, Profile::AGENT);
    let mut body = wire.body(&generator.conversation(0));
    let mut size = tokenize(&body, Tokenizer::O200k);
    while size < tokens {
        let known = wire.history(&body).len();
        wire.append(&mut body, &generator.turn());
        size +=
            wire.history(&body)[known..].iter().map(|entry| tokenize(entry, Tokenizer::O200k)).sum::<u64>();
    }
    (generator, body)
}

fn one_character(character: char, bytes: usize) -> Conversation {
    let profile = Profile { tool_use: 100, ..Profile::CHAT };
    let mut conversation = Generator::new(1, Profile { result_bytes: (8, 16), ..profile }).conversation(1);
    let Part::Result(result) = &mut conversation.messages[2].parts[0] else {
        unreachable!("every reply calls")
    };
    result.text = character.to_string().repeat(bytes);
    conversation
}

fn half_budget(body: &str) -> Options {
    Options::with_budget(count(body).tokens / 2)
}

/// Halfway between what must stay and the whole request.
fn halfway_budget(body: &str) -> Options {
    match snugfit::fit(body, &Options::with_budget(1)) {
        Err(Error::Overflow(overflow)) => {
            Options::with_budget(overflow.report.at_most.midpoint(overflow.breakdown.needed))
        }
        _ => unreachable!("no request fits in one token"),
    }
}

fn count(body: &str) -> Count {
    snugfit::count(body, &Options::default()).unwrap()
}

fn fit(body: &str, options: &Options) -> usize {
    let fitted = snugfit::fit(body, options).unwrap();
    assert_eq!(fitted.report.status, Status::Fitted);
    black_box(&fitted).body.len()
}

/// Counts every string value once.
fn tokenize(value: &Value, tokenizer: Tokenizer) -> u64 {
    match value {
        Value::String(text) => tokenizer.count(text) as u64,
        Value::Array(items) => items.iter().map(|value| tokenize(value, tokenizer)).sum(),
        Value::Object(fields) => fields.values().map(|value| tokenize(value, tokenizer)).sum(),
        _ => 0,
    }
}

fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[samples.len() / 2]
}

fn header(columns: &[&str]) {
    println!("| {} |\n{}|", columns.join(" | "), "|---".repeat(columns.len()));
}
