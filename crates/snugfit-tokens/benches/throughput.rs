//! Start-up time and throughput of each embedded tokenizer: `cargo bench -p snugfit-tokens -- [FILE]...`.
//!
//! Each file is counted once, so no tokenizer profits from having seen it. With no files, the tests' sample
//! texts are repeated, which flatters those that cache.

use std::hint::black_box;
use std::time::Instant;

use snugfit_tokens::Tokenizer;

const SAMPLES: &str = include_str!("../tests/data/counts.jsonl");

fn main() -> std::io::Result<()> {
    let mut texts = Vec::new();
    for path in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        texts.push((std::fs::read_to_string(&path)?, path));
    }
    if texts.is_empty() {
        texts.push((SAMPLES.repeat(500), "samples".into()));
    }
    texts.push((" ".repeat(64 << 20), "64 MB of spaces".into()));
    texts.push(("a".repeat(64 << 20), "64 MB of one letter".into()));

    for tokenizer in Tokenizer::ALL.into_iter().filter(|tokenizer| tokenizer.is_embedded()) {
        let started = Instant::now();
        // Some tables are built only for a word that is no token, and the samples have many.
        black_box(tokenizer.count(SAMPLES));
        println!("{}: first use {:.0?}", tokenizer.name(), started.elapsed());
        // Long text has a one-time cost of its own, which is no part of throughput.
        black_box(tokenizer.count(&"你好，世界。 ".repeat(5_000)));
        for (text, name) in &texts {
            let started = Instant::now();
            let tokens = tokenizer.count(text);
            let speed = text.len() as f64 / 1e6 / started.elapsed().as_secs_f64();
            println!("{speed:>8.0} MB/s {tokens:>10} tokens  {name}");
        }
    }
    Ok(())
}
