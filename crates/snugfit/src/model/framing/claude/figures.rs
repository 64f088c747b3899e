//! What each generation of Claude adds, in tokens.

use crate::model::{Model, Tier};

/// The newest version with recorded counts.
pub(super) const NEWEST: (u8, u8) = (5, 0);

/// Costs that the tiers of a generation share.
pub(super) struct Layout {
    since: (u8, u8),
    /// Once a request.
    pub request: u64,
    /// A user's turn, with the start of the reply to it.
    pub turn: u64,
    /// Having a system prompt.
    pub system: u64,
    /// What introduces a response schema.
    pub schema: u64,
    /// What surrounds a call and its result.
    pub exchange: u64,
    /// What each of several calls in one turn adds to that, beside repeating its name.
    pub parallel: u64,
    /// The instructions that come with deferred tools.
    pub deferral: u64,
}

#[rustfmt::skip]
const LAYOUTS: [Layout; 5] = [
    Layout { since: (4, 8), request: 2, turn: 4, system: 1, schema: 120, exchange: 5,  parallel: 0,  deferral: 93 },
    Layout { since: (4, 7), request: 1, turn: 10, system: 1, schema: 119, exchange: 23, parallel: 11, deferral: 0 },
    Layout { since: (4, 6), request: 1, turn: 6, system: 1, schema: 82,  exchange: 24, parallel: 11, deferral: 0 },
    Layout { since: (3, 0), request: 1, turn: 6, system: 0, schema: 81,  exchange: 24, parallel: 11, deferral: 0 },
    Layout { since: (0, 0), request: 1, turn: 8, system: 0, schema: 81,  exchange: 24, parallel: 11, deferral: 0 },
];

/// The instructions that come with tools, by what the request says of calling them.
pub(super) struct ToolPrompt {
    since: (u8, u8),
    /// `None` for every tier without a row of its own.
    tier: Option<Tier>,
    pub auto: u64,
    pub forced: u64,
    /// `auto` and `forced` when the model is told to make one call at a time.
    pub serial: (u64, u64),
}

#[rustfmt::skip]
const TOOL_PROMPTS: [ToolPrompt; 12] = [
    ToolPrompt { since: (5, 0), tier: Some(Tier::Opus),   auto: 286, forced: 406, serial: (286, 406) },
    ToolPrompt { since: (5, 0), tier: Some(Tier::Fable),  auto: 290, forced: 410, serial: (290, 410) },
    ToolPrompt { since: (5, 0), tier: None,               auto: 354, forced: 474, serial: (354, 474) },
    ToolPrompt { since: (4, 8), tier: None,               auto: 290, forced: 410, serial: (290, 410) },
    ToolPrompt { since: (4, 7), tier: None,               auto: 675, forced: 804, serial: (675, 804) },
    ToolPrompt { since: (4, 6), tier: None,               auto: 497, forced: 589, serial: (498, 590) },
    ToolPrompt { since: (4, 5), tier: None,               auto: 496, forced: 588, serial: (497, 589) },
    ToolPrompt { since: (3, 7), tier: None,               auto: 313, forced: 315, serial: (288, 272) },
    ToolPrompt { since: (0, 0), tier: Some(Tier::Opus),   auto: 530, forced: 296, serial: (530, 297) },
    ToolPrompt { since: (0, 0), tier: Some(Tier::Haiku),  auto: 264, forced: 355, serial: (264, 356) },
    ToolPrompt { since: (3, 5), tier: None,               auto: 294, forced: 315, serial: (294, 315) },
    ToolPrompt { since: (0, 0), tier: None,               auto: 159, forced: 250, serial: (159, 251) },
];

/// Tools that Anthropic defines, with their dated versions, on the vocabulary before 4.7.
pub(super) const BUILT_IN: [(&str, &[&str], u64); 5] = [
    ("bash", &["20250124"], 244),
    ("text_editor", &["20250429", "20250728"], 764),
    ("text_editor", &["20250124"], 702),
    ("memory", &["20250818"], 1069),
    ("computer", &[], 1331),
];

impl Layout {
    pub fn of(model: Model) -> &'static Self {
        let [.., oldest] = &LAYOUTS;
        LAYOUTS.iter().find(|row| model.is_since(row.since.0, row.since.1)).unwrap_or(oldest)
    }
}

impl ToolPrompt {
    pub fn of(model: Model) -> &'static Self {
        let [.., oldest] = &TOOL_PROMPTS;
        let applies = |row: &&Self| {
            model.is_since(row.since.0, row.since.1) && row.tier.is_none_or(|tier| tier == model.tier)
        };
        TOOL_PROMPTS.iter().find(applies).unwrap_or(oldest)
    }
}
