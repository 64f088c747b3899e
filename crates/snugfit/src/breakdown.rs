//! Rung 4: saying what is too big, and what would help.

use std::cmp::Reverse;

use crate::budget::Budget;
use crate::marker::Thousands;
use crate::outline::{Outline, Role};
use crate::size::Weight;
use crate::{Block, Breakdown, BudgetSource, LargeItem, Options, Place, Report};

const LARGEST_SHOWN: usize = 5;

pub(crate) fn explain(
    outline: &Outline,
    options: &Options,
    report: &Report,
    needed: Weight,
    budget: Budget,
) -> Breakdown {
    Breakdown {
        needed: needed.tokens,
        largest: largest(outline),
        remedies: remedies(outline, options, report, needed, budget),
    }
}

fn largest(outline: &Outline) -> Vec<LargeItem> {
    let head = &outline.head;
    let mut all =
        vec![LargeItem { at: Place::field("tools"), block: Block::Tools, tokens: head.tools.tokens }];
    if !head.instructions_field.is_empty() {
        let at = Place::field(head.instructions_field);
        all.push(LargeItem { at, block: Block::Instructions, tokens: head.instructions.tokens });
    }
    let has_words = |item: &std::sync::Arc<crate::outline::Item>| !item.words.is_zero();
    let input = [outline.items.iter().position(has_words), outline.items.iter().rposition(has_words)];
    all.extend(outline.items.iter().enumerate().map(|(index, item)| {
        let block = match item.blocks.largest() {
            Block::History if input.contains(&Some(index)) => Block::UserInput,
            block => block,
        };
        LargeItem { at: outline.place(index), block, tokens: item.tokens() }
    }));
    all.retain(|item| item.tokens > 0);
    all.sort_by_key(|item| Reverse(item.tokens));
    all.truncate(LARGEST_SHOWN);
    all
}

fn remedies(
    outline: &Outline,
    options: &Options,
    report: &Report,
    needed: Weight,
    budget: Budget,
) -> Vec<String> {
    let mut remedies = Vec::new();
    let excess = needed.tokens.saturating_sub(budget.tokens);
    let mut suggest = |tokens: u64, remedy: &str| {
        // Only what could make up a good part of the excess is worth naming.
        if excess > 0 && 2 * tokens >= excess && 10 * tokens >= needed.tokens {
            remedies.push(format!("{remedy} ({} tokens).", Thousands(tokens)));
        }
    };
    if options.strict {
        suggest(report.requested, "Turn off `strict`, so that snugfit may cut the request");
    } else {
        let block = |block| report.blocks[block].before;
        suggest(block(Block::Tools), "Offer fewer tools, or shorten their definitions");
        suggest(block(Block::Instructions), "Shorten the instructions, which are never cut");
        let pinned = options.pin.iter().map(|&pin| outline.items[pin].tokens()).sum();
        suggest(pinned, "Pin fewer messages");
        let latest = outline.items.iter().rfind(|item| item.is_request(false));
        if !options.cut_user_input {
            let remedy =
                "Shorten the latest user message, or set `cut_user_input` to let snugfit cut its middle";
            suggest(latest.map_or(0, |item| item.input().tokens), remedy);
        }
        let newest = outline.items.iter().rfind(|item| item.role == Role::Assistant);
        suggest(
            newest.map_or(0, |item| item.tokens()),
            "Have the model write less at once: its newest step stays whole",
        );
    }
    if excess > 0 {
        let needed = Thousands(needed.tokens);
        remedies.push(match budget.source {
            BudgetSource::Budget => format!("Raise the budget to {needed} tokens or more."),
            _ => format!("Ask for a shorter reply, or use a model with room for {needed} input tokens."),
        });
    }
    remedies
}
