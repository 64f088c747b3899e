//! Prints a made-up week of reports from a fleet that is one unusual customer from an incident: its
//! median demand is 30% and its 99th percentile 96%, because tool results grow.
//!
//! The argument is the number of calls, 100,000 by default.

use std::io::{self, BufWriter, Write};

use jiff::Timestamp;

const MODELS: [(&str, u64); 3] = [("gpt-4o", 111_616), ("claude-sonnet-4-5", 184_000), ("qwen3-32b", 28_672)];
/// Each block's share of a call up to the median. The growing one takes all that a call has above that.
const BLOCKS: [(&str, f64); 5] =
    [("instructions", 0.1), ("tools", 0.35), ("user_input", 0.05), ("history", 0.3), ("tool_results", 0.2)];
const MEDIAN: f64 = 0.3;
const MONDAY: i64 = 1_772_409_600;
const WEEK: f64 = 7.0 * 86_400.0;

/// The report of call number `call` of `calls`.
pub fn report(call: u64, calls: u64, growing: &str) -> String {
    let progress = call as f64 / calls as f64;
    // Multiples of the golden ratio spread evenly, and the tail of this log-logistic law widens with time.
    let quantile = ((call + 1) as f64 * 0.618_033_988_749_895).fract();
    let demand = MEDIAN * (quantile / (1.0 - quantile)).powf(0.188 + 0.12 * progress);
    let (model, budget) = MODELS[[0, 0, 0, 1, 1, 2][call as usize % 6]];
    let sizes = BLOCKS.map(|(block, share)| {
        let excess = if block == growing { (demand - MEDIAN).max(0.0) } else { 0.0 };
        (block, ((share * demand.min(MEDIAN) + excess) * budget as f64) as u64)
    });
    let requested: u64 = sizes.iter().map(|(_, tokens)| tokens).sum();
    let cut = if requested > budget { requested - budget * 3 / 5 } else { 0 };
    let blocks = sizes.map(|(block, before)| {
        let after = if block == growing { before - cut } else { before };
        format!(r#""{block}":{{"before":{before},"after":{after}}}"#)
    });
    let (rung, kind) =
        if growing == "history" { ("history", "drop_history") } else { ("cap", "cap_tool_result") };
    let (status, rungs, changes) = match cut {
        0 => ("unchanged", String::new(), String::new()),
        _ => (
            "fitted",
            format!(r#""{rung}""#),
            format!(r#"{{"kind":"{kind}","at":"messages[3]","before":{},"after":100}}"#, cut + 100),
        ),
    };
    let time = Timestamp::from_second(MONDAY + (progress * WEEK) as i64).expect("a time in 2026");
    let (tokens, demand, blocks) = (requested - cut, requested as f64 / budget as f64, blocks.join(","));
    format!(
        r#"{{"time":"{time}","status":"{status}","model":"{model}","format":"openai-chat","budget":{budget},"budget_from":"budget","requested":{requested},"demand":{demand},"tokens":{tokens},"at_most":{tokens},"blocks":{{{blocks}}},"rungs":[{rungs}],"changes":[{changes}],"findings":[]}}"#
    )
}

fn main() -> anyhow::Result<()> {
    let calls = std::env::args().nth(1).map_or(Ok(100_000), |calls| calls.parse())?;
    let mut output = BufWriter::new(io::stdout().lock());
    (0..calls).try_for_each(|call| writeln!(output, "{}", report(call, calls, "tool_results")))?;
    Ok(output.flush()?)
}
