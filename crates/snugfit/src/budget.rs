//! How much a request may hold: tokens by its provider's rule, and bytes and images.

use crate::fit::Conditions;
use crate::marker::Thousands;
use crate::model::{Family, Host, Limits};
use crate::outline::Head;
use crate::size::Weight;
use crate::{BudgetSource, Format, Invalid, InvalidKind, Options};

/// Kept for the reply even when the request asks for less, so that the usual limits all give one budget.
const USUAL_REPLY: u64 = 16_384;
/// A longer reply takes the window in this many steps.
const STEPS: u64 = 8;
const MEGABYTE: u64 = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub tokens: u64,
    pub source: BudgetSource,
    bytes: Option<u64>,
    images: Option<u64>,
    /// Whether the request is held to `tokens`, or only measured against them.
    pub is_enforced: bool,
}

impl Budget {
    pub fn new(head: &Head, options: &Options, conditions: &Conditions) -> Result<Self, Invalid> {
        let stated = match options.budget {
            Some(tokens) => Ok((tokens, BudgetSource::Budget)),
            None => derive(head, options.window, conditions.served_window),
        };
        let stated = match stated {
            Err(invalid) if invalid.kind == InvalidKind::UnknownWindow && conditions.may_lack_window => None,
            stated => Some(stated?),
        };
        let (tokens, source) = lowered(stated, head, conditions).unwrap_or((0, BudgetSource::Unknown));
        let is_left_to_provider = conditions.managed_by.is_some() && options.budget.is_none();
        let is_enforced =
            source != BudgetSource::Unknown && !conditions.only_observes && !is_left_to_provider;
        let (bytes, images) = provider_limits(head).filter(|_| is_enforced).unzip();
        let given = |limit: Option<u64>| limit.filter(|_| !conditions.only_observes);
        Ok(Self {
            tokens,
            source,
            bytes: given(options.max_bytes).or(bytes),
            images: given(options.max_images).or(images),
            is_enforced,
        })
    }

    pub fn weight(self) -> Weight {
        let bounded = |limit: Option<u64>| limit.map_or(Weight::ENDLESS, |limit| limit.min(Weight::ENDLESS));
        Weight {
            tokens: bounded(self.is_enforced.then_some(self.tokens)),
            bytes: bounded(self.bytes),
            images: bounded(self.images),
        }
    }
}

/// The stated budget, if any, lowered by what the provider's replies have taught.
fn lowered(
    stated: Option<(u64, BudgetSource)>,
    head: &Head,
    conditions: &Conditions,
) -> Option<(u64, BudgetSource)> {
    let learned = |tokens| (tokens, BudgetSource::Learned);
    // A limit that leaves no room for the reply may be one on input alone.
    let by_window = conditions.learned_window.and_then(|window| {
        let limits = head.resolved.limits.with_window(window);
        input_room(window, limits, head.max_output.unwrap_or(0)).or(input_room(window, limits, 0))
    });
    let lowest = |budgets: [Option<(u64, BudgetSource)>; 2]| {
        budgets.into_iter().flatten().min_by_key(|&(tokens, _)| tokens)
    };
    let in_their_tokens = lowest([stated, by_window.map(learned)]);
    let in_ours = in_their_tokens
        .zip(conditions.percent)
        .map(|((tokens, _), percent)| learned(tokens.saturating_mul(percent) / 100));
    lowest([in_ours.or(in_their_tokens), conditions.ceiling.map(learned)])
}

fn derive(head: &Head, window: Option<u64>, served: Option<u64>) -> Result<(u64, BudgetSource), Invalid> {
    let known = head.resolved.limits;
    let given = [(window, BudgetSource::Window), (head.served_window.or(served), BudgetSource::Server)];
    let given = given.into_iter().filter_map(|(window, source)| Some((window?, source)));
    let (limits, source) = match given.min_by_key(|(window, _)| *window) {
        Some((window, source)) => (known.with_window(window), source),
        None if head.resolved.overridden_by.is_some() => (known, BudgetSource::Models),
        None => (known, BudgetSource::Catalogue),
    };
    let is_given = matches!(source, BudgetSource::Window | BudgetSource::Server);
    let Some(window) = limits.window else {
        return limits.input_cap.map(|cap| (cap, source)).ok_or_else(|| unknown_window(head));
    };
    let model = head.resolved.model;
    let is_claude = model.family == Family::Claude;
    // Each maker's rule holds on its own API. Gateways add the reply to the input, whatever the model.
    let reply = match head.format {
        Format::Gemini if !is_given && model.family == Family::Gemini => {
            return Ok((limits.input_cap.unwrap_or(window).min(window), source));
        }
        Format::Anthropic
            if !is_given && is_claude && model.is_since(4, 5) && head.resolved.host != Host::OPENROUTER =>
        {
            None
        }
        // Without `maxTokens`, Bedrock asks for the longest reply that the model can give.
        Format::BedrockConverse if !is_given && is_claude => {
            head.max_output.or(limits.output_limit.filter(|&limit| limit < window))
        }
        _ => head.max_output,
    };
    let reply = reply.unwrap_or(0);
    input_room(window, limits, reply).map(|tokens| (tokens, source)).ok_or_else(|| no_room(window, reply))
}

/// The input that leaves room for `reply`, in steps so coarse that a varying reply seldom moves it.
fn input_room(window: u64, limits: Limits, reply: u64) -> Option<u64> {
    let usual = USUAL_REPLY.min(window / 4).min(limits.output_limit.unwrap_or(u64::MAX));
    let room = window.checked_sub(reply.max(usual)).filter(|&room| room > 0)?;
    let step = (window / STEPS).max(1);
    Some(match limits.input_cap {
        Some(cap) if cap <= room => cap,
        _ if reply <= usual => room,
        _ if room >= step => room - room % step,
        _ => 1 << room.ilog2(),
    })
}

/// The most bytes and images in one request, where the provider publishes them.
fn provider_limits(head: &Head) -> Option<(u64, u64)> {
    let resolved = &head.resolved;
    let (megabytes, images) = match (resolved.model.family, resolved.host) {
        (_, Host::Local) => return None,
        (Family::Claude, host) => {
            let megabytes = match host {
                _ if head.format == Format::BedrockConverse => 20,
                Host::BEDROCK => 20,
                Host::VERTEX => 30,
                _ => 32,
            };
            (megabytes, if resolved.limits.window >= Some(1_000_000) { 600 } else { 100 })
        }
        (Family::OpenAi, _) => (512, 1_500),
        (Family::Gemini, Host::VERTEX) => (20, 3_000),
        (Family::Gemini, _) => (100, 3_000),
        _ => return None,
    };
    Some((megabytes * MEGABYTE, images))
}

fn unknown_window(head: &Head) -> Invalid {
    const REMEDY: &str = "pass the `window` or `budget` option (--window, --budget)";
    const LOCAL: &str =
        "a local server chooses its own window, often far less than the model was trained for";
    let why = match &head.model_name {
        _ if head.format == Format::Ollama => format!("{LOCAL}; set `options.num_ctx`, or {REMEDY}"),
        None => {
            format!("the request names no model, so its window is not known; {REMEDY}, or `model` (--model)")
        }
        Some(name) if head.resolved.host == Host::Local => {
            format!("{name:?} is a local model, and {LOCAL}; {REMEDY}")
        }
        Some(name) => {
            format!("the window of {name:?} is not known; {REMEDY}, or describe it in `models` (--models)")
        }
    };
    Invalid::new(InvalidKind::UnknownWindow, "", why)
}

fn no_room(window: u64, reply: u64) -> Invalid {
    let why = format!(
        "a reply of up to {} tokens leaves no room for input in a window of {}; lower the request's output \
         limit (such as `max_tokens`), or pass the `budget` option (--budget)",
        Thousands(reply),
        Thousands(window)
    );
    Invalid::new(InvalidKind::NoRoom, "", why)
}

#[cfg(test)]
mod tests {
    use snugfit_testkit::Rng;

    use super::*;

    #[test]
    fn the_room_is_safe_and_moves_in_few_steps() {
        let mut rng = Rng::with_seed(6);
        for _ in 0..300 {
            let magnitude = rng.u32(1..24);
            let window = rng.u64(1..1 << magnitude);
            let mut sometimes = || rng.bool().then(|| rng.u64(1..=window));
            let limits = Limits { window: Some(window), input_cap: sometimes(), output_limit: sometimes() };
            let usual = USUAL_REPLY.min(window / 4).min(limits.output_limit.unwrap_or(window));
            let mut budgets = Vec::new();
            for reply in (0..window).step_by(window as usize / 500 + 1) {
                let budget = input_room(window, limits, reply).unwrap();
                let accepted = (window - reply).min(limits.input_cap.unwrap_or(window));
                assert!(budget <= accepted && 2 * budget >= accepted, "{limits:?}, {reply}: {budget}");
                assert!(reply > usual || Some(budget) == input_room(window, limits, 0));
                budgets.push(budget);
            }
            assert!(budgets.iter().rev().is_sorted(), "{limits:?}");
            budgets.dedup();
            assert!(budgets.len() <= 20, "{limits:?}: {budgets:?}");
            assert_eq!(input_room(window, limits, window), None);
        }
    }
}
