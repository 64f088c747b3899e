//! Rung 4: saying what is too big, and what would help.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::budget::Budget;
use crate::marker::Thousands;
use crate::outline::{Item, Outline, Reach, Role};
use crate::plan::{InputCuts, Steps};
use crate::size::{Cost, Weight};
use crate::{Block, Breakdown, BudgetSource, LargeItem, Options, OverLimit, Place, Report, Rung};

const LARGEST_SHOWN: usize = 5;
const LIFT_STRICT: &str = "Turn off `strict`, so that snugfit may cut the request";

pub(crate) fn explain(
    outline: &Outline,
    steps: &Steps,
    options: &Options,
    report: &Report,
    needed: Weight,
    budget: Budget,
) -> Breakdown {
    let limit = budget.weight();
    let over = |needed, limit| (needed > limit).then_some(OverLimit { needed, limit });
    let (bytes, images) = (over(needed.bytes, limit.bytes), over(needed.images, limit.images));
    let least = steps.lasting(outline, InputCuts { task: true, latest: options.cut_user_input });
    let mut remedies = remedies(outline, &least, options, report, needed, budget);
    if options.strict && needed.tokens <= limit.tokens {
        remedies.push(format!("{LIFT_STRICT}."));
    }
    if bytes.is_some() {
        if report.blocks[Block::Media].before > 0 {
            remedies.push("Send smaller media, or refer to it by URL or file id.".into());
        }
        if outline.items.iter().any(|item| item.reach == Reach::Unread) {
            remedies.push(
                "Remove the messages before the compaction block, which the model does not read.".into(),
            );
        }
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
    let lasting = match options.policy.stop_after {
        _ if options.strict => None,
        Rung::Cap | Rung::Passages => None,
        Rung::History => Some(steps.lasting(outline, InputCuts::default())),
        Rung::UserInput => Some(least),
    };
    let largest = largest(outline, lasting.as_deref(), rank);
    Breakdown { needed: needed.tokens, bytes, images, largest, remedies }
}

/// `lasting` is what stays of each item, if the history may be cut.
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
            _ if item.reach == Reach::Reminder => Block::Instructions,
            Block::History if input.contains(&Some(index)) => Block::UserInput,
            block => block,
        };
        let cost = lasting.map_or(item.cost(), |lasting| lasting[index]) + outline.reminder_cost(index);
        ranked(outline.place(index), block, cost)
    }));
    all.retain(|(size, _)| *size > 0);
    all.sort_by_key(|(size, _)| Reverse(*size));
    all.into_iter().take(LARGEST_SHOWN).map(|(_, item)| item).collect()
}

/// `least` is what would stay of each item on the ladder's last rung.
fn remedies(
    outline: &Outline,
    least: &[Cost],
    options: &Options,
    report: &Report,
    needed: Weight,
    budget: Budget,
) -> Vec<String> {
    let mut remedies = Vec::new();
    let excess = needed.tokens.saturating_sub(budget.weight().tokens);
    let mut suggest = |tokens: u64, remedy: &str| {
        // Only what could make up a good part of the excess is worth naming.
        if excess > 0 && 2 * tokens >= excess && 10 * tokens >= needed.tokens {
            remedies.push(format!("{remedy} ({} tokens).", Thousands(tokens)));
        }
    };
    if options.strict {
        suggest(report.requested, LIFT_STRICT);
    } else {
        if options.policy.stop_after < Rung::UserInput {
            let stays = outline.head_weight() + least.iter().map(|cost| cost.weight).sum();
            suggest(
                (needed - stays).tokens,
                "Raise `stop_after` (--stop-after), so that snugfit may cut more",
            );
        }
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
        let newest = outline.items.iter().rposition(|item| item.role == Role::Assistant);
        suggest(
            newest.map_or(0, |index| least[index].tokens),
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
