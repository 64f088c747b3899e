//! Prints the turns of the generated agent run that the core's benchmark uses, for `fit.mjs`.

use serde_json::json;
use snugfit_testkit::{Generator, Profile, wire};

fn main() {
    let (wire, mut generator) = (wire("openai-chat"), Generator::new(1, Profile::AGENT));
    let start = wire.body(&generator.conversation(0));
    let turn = |_| {
        let mut body = start.clone();
        wire.append(&mut body, &generator.turn());
        wire.history(&body)[wire.history(&start).len()..].to_vec()
    };
    let turns: Vec<_> = (0..600).map(turn).collect();
    println!("{}", json!({"start": start, "turns": turns}));
}
