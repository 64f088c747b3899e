use crate::{SMALL, feed, run, snugfit};

const TINY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../snugfit-tokens/tests/data/tokenizer.json");

#[test]
fn text_is_counted_with_the_given_tokenizer() {
    let tokens = |repeats| {
        let content = " ba".repeat(repeats);
        let body =
            format!(r#"{{"model": "mine", "messages": [{{"role": "user", "content": "{content}"}}]}}"#);
        feed(snugfit("count --json --tokenizer").arg(TINY), &body).json()["tokens"].as_u64().unwrap()
    };
    assert_eq!(tokens(200) - tokens(100), 300);
}

#[test]
fn a_bad_file_is_refused_by_name() {
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    feed(snugfit("count --tokenizer").arg(manifest), SMALL)
        .assert_fails(2, "Cargo.toml: not a usable tokenizer");
}

#[test]
fn a_body_cannot_name_a_tokenizer() {
    let body = r#"{"messages": [], "snugfit": {"tokenizer": "tokenizer.json"}}"#;
    run("count", body).assert_fails(2, "unknown option");
}
