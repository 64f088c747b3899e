//! Rung 4: saying what is too big, and what would help.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::budget::Budget;
use crate::marker::Thousands;
use crate::outline::{Item, Outline, Role};
use crate::size::{Cost, Weight};
use crate::{Block, Breakdown, BudgetSource, LargeItem, Options, OverLimit, Place, Report};

const LARGEST_SHOWN: usize = 5;
const LIFT_STRICT: &str = "Turn off `strict`, so that snugfit may cut the request";

/// `lasting` is what stays of each item, if the history may be cut.
pub(crate) fn explain(
    outline: &Outline,
    lasting: Option<&[Cost]>,
    options: &Options,
    report: &Report,
    needed: Weight,
    budget: Budget,
) -> Breakdown {
    let limit = budget.weight();
    let over = |needed, limit| (needed > limit).then_some(OverLimit { needed, limit });
    let (bytes, images) = (over(needed.bytes, limit.bytes), over(needed.images, limit.images));
    let mut remedies = remedies(outline, options, report, needed, budget);
    if options.strict && needed.tokens <= limit.tokens {
        remedies.push(format!("{LIFT_STRICT}."));
    }
    if bytes.is_some() {
        remedies.push("Send smaller media, or refer to it by URL or file id.".into());
        remedies.push("Raise `max_bytes` (--max-bytes), if the provider takes larger requests.".into());
    }
    if images.is_some() {
        remedies.push("Send fewer images at once.".into());
        remedies.push("Raise `max_images` (--max-images), if the provider takes more.".into());
    }
    // What is largest depends on which limit binds.
    let rank: fn(Cost) -> u64 = match bytes {
        _ if needed.tokens > limit.tokens => |cost| cost.tokens,
        Some(_) => |cost| cost.weight.bytes,
        None if images.is_some() => |cost| cost.weight.images,
        None => |cost| cost.tokens,
    };
    Breakdown { needed: needed.tokens, bytes, images, largest: largest(outline, lasting, rank), remedies }
}

pub(crate) fn largest(outline: &Outline, lasting: Option<&[Cost]>, rank: fn(Cost) -> u64) -> Vec<LargeItem> {
    let head = &outline.head;
    let ranked = |at, block, cost: Cost| (rank(cost), LargeItem { at, block, tokens: cost.tokens });
    let mut all = vec![ranked(Place::field("tools"), Block::Tools, head.tools)];
    if !head.instructions_field.is_empty() {
        all.push(ranked(Place::field(head.instructions_field), Block::Instructions, head.instructions));
    }
    let has_words = |item: &Arc<Item>| !item.words.is_zero();
    let input = [outline.items.iter().position(has_words), outline.items.iter().rposition(has_words)];
    all.extend(outline.items.iter().enumerate().map(|(index, item)| {
        let block = match item.blocks.largest() {
            Block::History if input.contains(&Some(index)) => Block::UserInput,
            block => block,
        };
        ranked(outline.place(index), block, lasting.map_or(item.cost(), |lasting| lasting[index]))
    }));
    all.retain(|(size, _)| *size > 0);
    all.sort_by_key(|(size, _)| Reverse(*size));
    all.into_iter().take(LARGEST_SHOWN).map(|(_, item)| item).collect()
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
        suggest(report.requested, LIFT_STRICT);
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
            BudgetSource::Server => {
                format!("Raise `options.num_ctx`, to leave room for {needed} input tokens.")
            }
            _ => format!("Ask for a shorter reply, or use a model with room for {needed} input tokens."),
        });
    }
    remedies
}
