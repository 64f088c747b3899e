//! Damaged bodies are fitted or refused, and never cause a panic.

use serde_json::{Value, json};
use snugfit::{Error, Format, Options};
use snugfit_testkit::{Generator, Profile, Rng, check};

use crate::case::{Case, for_cases, for_cases_in};

fn small_request(case: &mut Case) -> (Value, Options) {
    let body = case.wire.body(&Generator::new(case.seed, Profile::STEADY).conversation(5));
    let mut options = case.tight_options(&body.to_string());
    options.format.take_if(|_| case.rng.bool());
    (body, options)
}

fn below(rng: &mut Rng, len: usize) -> usize {
    rng.u32(..len as u32) as usize
}

/// Whatever is accepted must still keep the promise. Returns whether it was.
fn fits_or_is_refused(body: &[u8], options: &Options) -> bool {
    let Ok(fitted) = snugfit::fit(body, options) else { return false };
    serde_json::from_str::<serde::de::IgnoredAny>(&fitted.body).expect("the output is JSON");
    let same_format = Options { format: Some(fitted.report.format), ..options.clone() };
    let count = snugfit::count(&*fitted.body, &same_format).expect("the output is a request");
    assert!(count.at_most <= fitted.report.budget, "{} tokens\n{}", count.at_most, fitted.report);
    true
}

#[test]
fn a_truncated_body_is_invalid() {
    for_cases(30, |case| {
        let (body, options) = small_request(case);
        let body = body.to_string().into_bytes();
        for _ in 0..30 {
            let len = below(&mut case.rng, body.len());
            assert!(matches!(snugfit::fit(&body[..len], &options), Err(Error::Invalid(_))), "{len} bytes");
        }
        true
    });
}

#[test]
fn damaged_bytes_never_panic() {
    const SCRAPS: &[&[u8]] = &[
        b"",
        b"\"",
        b"\\",
        b"{",
        b"}",
        b"[",
        b"]",
        b",",
        b":",
        b"\0",
        b"\xff",
        b"\xe2\x82",
        b"\\ud83d",
        b"\\udc00",
        b"\\u12",
        b"null",
        b"1e999",
        b"[snugfit:",
        b"\n",
    ];
    for_cases(40, |case| {
        let (body, options) = small_request(case);
        let body = body.to_string().into_bytes();
        let accepted = (0..25).filter(|_| {
            let mut damaged = body.clone();
            let start = below(&mut case.rng, body.len());
            let end = body.len().min(start + below(&mut case.rng, 4));
            damaged.splice(start..end, SCRAPS[below(&mut case.rng, SCRAPS.len())].iter().copied());
            fits_or_is_refused(&damaged, &options)
        });
        accepted.count() > 0
    });
}

/// Removes, repeats, moves or replaces one value somewhere inside `value`.
fn damage(value: &mut Value, rng: &mut Rng) {
    let descend = rng.u32(..4) > 0;
    match value {
        Value::Array(items) if !items.is_empty() => {
            let (index, other) = (below(rng, items.len()), below(rng, items.len()));
            match rng.u32(..3) {
                _ if descend => damage(&mut items[index], rng),
                0 => drop(items.remove(index)),
                1 => items.insert(other, items[index].clone()),
                _ => items.swap(index, other),
            }
        }
        Value::Object(fields) if !fields.is_empty() => {
            let name = fields.keys().nth(below(rng, fields.len())).unwrap().clone();
            if descend { damage(&mut fields[&name], rng) } else { drop(fields.remove(&name)) }
        }
        _ => {
            let scraps = json!([null, true, -1, 1e300, "", " ", "user", "assistant", "tool", "system", "text",
                "tool_result", "[snugfit: x]", [], [null], [[]], {}, {"type": "novel"}, [{"type": "novel"}]]);
            *value = scraps[below(rng, scraps.as_array().unwrap().len())].clone();
        }
    }
}

#[test]
fn damaged_structure_never_panics() {
    for_cases(60, |case| {
        let (body, options) = small_request(case);
        let accepted = (0..20).filter(|_| {
            let mut damaged = body.clone();
            for _ in 0..case.rng.u32(1..4) {
                let in_history = case.rng.u32(..5) > 0;
                match damaged.get_mut(case.wire.history_field).filter(|_| in_history) {
                    Some(history) => damage(history, &mut case.rng),
                    None => damage(&mut damaged, &mut case.rng),
                }
            }
            fits_or_is_refused(damaged.to_string().as_bytes(), &options)
        });
        accepted.count() > 0
    });
}

#[test]
fn a_first_message_without_content_can_take_the_note() {
    for_cases_in(&[Format::OpenAiChat, Format::Anthropic], 2, |case| {
        let mut conversation = Generator::new(case.seed, Profile::CHAT).conversation(40);
        conversation.system = None;
        let mut body = case.wire.body(&conversation);
        body["messages"][0] = json!({"role": "user"});
        let fitted = case.fit(&body.to_string(), &case.options(400)).expect("it fits").body.into_owned();
        assert_eq!(check::notes(case.wire, &serde_json::from_str(&fitted).unwrap()), 1);
        true
    });
}
