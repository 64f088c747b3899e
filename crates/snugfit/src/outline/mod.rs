//! A request as sizes and structure, with no JSON left in it. This is all that the planner sees.

mod build;
mod reach;
mod runs;
mod tally;

use std::sync::Arc;

pub(crate) use self::build::{output_text, own_words, part_cost};
pub(crate) use self::runs::runs;
pub(crate) use self::tally::Tally;
use crate::cache::{Footprint, Key};
use crate::findings::Signals;
use crate::format::Candidates;
pub(crate) use crate::format::scanned::{Reach, Role};
use crate::model::{Pricer, Resolved};
use crate::output::Source;
use crate::report::Blocks;
use crate::size::{Cost, Size, Weight};
use crate::sparse::{Sparse, impl_blank};
use crate::{Format, Place};

pub(crate) struct Outline {
    pub head: Arc<Head>,
    pub items: Vec<Arc<Item>>,
    /// The bytes of the body outside its items.
    pub other_bytes: u64,
    /// The tokens of the reminders in force after each item. Empty if the history has none.
    reminders: Vec<u64>,
    /// The reminders before this item have lapsed.
    lapsed_before: usize,
    /// The items before the last compaction, as they would be read without it.
    compacted: Vec<Arc<Item>>,
}

impl Outline {
    pub fn place(&self, index: usize) -> Place {
        self.head.place(index)
    }

    pub fn tally(&self) -> Tally {
        Tally::of(self, self.items.iter().map(|item| &**item))
    }

    /// What a request with no history would weigh.
    pub fn head_weight(&self) -> Weight {
        Weight { bytes: self.other_bytes, ..self.head.instructions.weight + self.head.tools.weight }
    }
}

/// Everything outside the history.
pub(crate) struct Head {
    pub format: Format,
    /// The formats that these fields allow.
    pub candidates: Candidates,
    pub model_name: Option<String>,
    pub resolved: Resolved,
    pub pricer: Pricer,
    /// Stands for the format and the pricer in cache keys.
    pub context: Key,
    pub instructions: Cost,
    pub instructions_field: &'static str,
    pub tools: Cost,
    /// Whether any tool is the provider's own, whose use may add to the input.
    pub has_built_in_tools: bool,
    pub max_output: Option<u64>,
    /// The window that the request asks its server for.
    pub served_window: Option<u64>,
    /// Fields that bring in content which the body does not hold.
    pub elsewhere: Vec<&'static str>,
    pub slots: Slots,
    /// Whether the model can use a handle: a store is attached, and `read_more` is offered.
    pub names_handles: bool,
}

impl Head {
    pub fn place(&self, index: usize) -> Place {
        Place::entry(self.format.wire().history_field(), index)
    }
}

/// Upper bounds on what snugfit's own text takes, so that the planner need not write it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slots {
    /// A stub in place of a result, media or reasoning.
    pub stub: Weight,
    /// The least that a result or message can be shortened to.
    pub excerpt: Weight,
    /// A note that quotes nothing.
    pub note: Weight,
    /// The label on a quotation in the note.
    pub label: Weight,
    /// The label on a summary in the note.
    pub summary_label: Weight,
}

/// One entry of the history. It depends on nothing around it, so it is cached by content.
#[derive(Debug)]
pub(crate) struct Item {
    pub key: Key,
    pub role: Role,
    pub reach: Reach,
    /// The formats that this entry allows.
    pub candidates: Candidates,
    /// The whole entry, less the tokens of its reasoning or reminder, which count only in some places.
    pub weight: Weight,
    /// The estimate by block, likewise. A user's words are under `history`.
    pub blocks: Blocks<u64>,
    /// A user's own text, without any note.
    pub words: Cost,
    pub reasoning_kind: ReasoningKind,
    pub calls: Vec<Call>,
    pub results: Vec<ToolResult>,
    pub signals: Sparse<Signals>,
    pub extras: Sparse<Extras>,
    pub has_cache_marker: bool,
    /// Whether it holds something that a reply can cite by position, and whether it cites so itself.
    pub is_citable: bool,
    pub has_citations: bool,
    /// Whether it holds only text and media, on which no other entry depends.
    pub is_plain: bool,
    /// Whether later steps rely on something in it.
    pub has_state: bool,
    /// Whether it refers to content that the body does not hold.
    pub has_unmeasured: bool,
    /// Whether it stands for an item that the provider has stored, which may be a call.
    pub is_reference: bool,
}

/// The parts of an item that plain messages and tool exchanges lack.
#[derive(Debug, Default)]
pub(crate) struct Extras {
    /// A user's own media.
    pub media: Cost,
    pub media_parts: u64,
    /// A user's search results, best first, each with the weight of all up to and including it.
    pub passages: Vec<(Cost, Weight)>,
    /// What it costs while it is in force, if it is a reminder.
    pub reminder: Size,
    pub reasoning: Cost,
    /// A digest of the signature on its thinking, the same in every process.
    pub thinking: Option<u64>,
    pub note: Option<Box<StoredNote>>,
}
impl_blank!(Extras);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReasoningKind {
    None,
    /// It can go while the rest of its step stays.
    Removable,
    /// It could go, but its message holds nothing else.
    Alone,
    /// It goes only with its step.
    Attached,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub id: Key,
    pub tool: Key,
    /// Whether its result may come in a later step.
    pub outlasts_step: bool,
    /// What it adds when no other call is made with it.
    pub alone: Size,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ToolResult {
    pub id: Key,
    /// Its content, without framing.
    pub cost: Cost,
    /// What its content adds when other results come with it.
    pub batched: Size,
    /// Whether more results for the same call will follow.
    pub running: bool,
    /// Whether it must stay as it is.
    pub fixed: bool,
    /// The output that a marker in its place names, where handles are named.
    pub source: Option<Source>,
    /// Whether an earlier fit has cleared it.
    pub is_stub: bool,
}

impl ToolResult {
    /// Its content when other results come with it, which is the most that it can weigh.
    pub fn batched_weight(&self) -> Weight {
        Weight { tokens: self.cost.weight.tokens + self.batched.at_most, ..self.cost.weight }
    }
}

/// A note from an earlier fit, which the caller stored and sent back.
#[derive(Debug)]
pub(crate) struct StoredNote {
    pub cost: Cost,
    pub messages: u64,
    pub tokens: u64,
    pub earlier: Vec<Weight>,
    pub summary: Option<Weight>,
    pub request: Option<Cost>,
}

impl Item {
    /// Whether a user asks for something here. Media alone does so only in a step without results,
    /// since agents send screenshots as user messages.
    pub fn is_request(&self, step_has_results: bool) -> bool {
        !self.words.is_zero() || (self.extras.media_parts > 0 && !step_has_results)
    }

    /// The results that may be cut, with their positions.
    pub fn cuttable_results(&self) -> impl Iterator<Item = (usize, &ToolResult)> {
        self.results.iter().enumerate().filter(|(_, result)| !result.fixed)
    }

    /// What a user sent: words and media.
    pub fn input(&self) -> Cost {
        self.words + self.extras.media
    }

    pub fn cost(&self) -> Cost {
        Cost { tokens: self.tokens(), weight: self.weight }
    }

    /// The estimate for the whole entry, unless it is a reminder.
    pub fn tokens(&self) -> u64 {
        self.blocks.total() + self.extras.reasoning.tokens
    }
}

impl Footprint for Item {
    fn footprint(&self) -> usize {
        self.calls.capacity() * size_of::<Call>()
            + self.results.capacity() * size_of::<ToolResult>()
            + self.signals.footprint()
            + self.extras.footprint()
    }
}

impl Footprint for Extras {
    fn footprint(&self) -> usize {
        let note = self.note.as_ref().map_or(0, |note| size_of::<StoredNote>() + size_of_val(&*note.earlier));
        self.passages.capacity() * size_of::<(Cost, Weight)>() + note
    }
}

impl Footprint for Head {
    fn footprint(&self) -> usize {
        let deferred = self.pricer.deferred.iter().map(|entry| size_of_val(entry) + entry.0.len());
        self.model_name.as_ref().map_or(0, String::len)
            + self.pricer.media_resolution.len()
            + self.pricer.schema_name.as_ref().map_or(0, String::len)
            + deferred.sum::<usize>()
    }
}
