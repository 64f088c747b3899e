//! Prices what a format has scanned.

use std::borrow::Cow;
use std::mem::take;

use twox_hash::XxHash3_128;

use super::{Call, Head, Item, Reach, ReasoningKind, Role, Slots, StoredNote, ToolResult};
use crate::cache::Key;
use crate::findings::Signals;
use crate::format::Candidates;
use crate::format::scanned::{self, Kind, MediaKind, Message, Part, Source, ToolKind};
use crate::json::Json;
use crate::marker::{self, DATA_KEY, MANY};
use crate::model::{Family, Host, Pricer, Resolved, Run};
use crate::note::{self, Note};
use crate::output::{self, Handle, is_read_more};
use crate::report::{Block, Blocks};
use crate::size::{Cost, Size, Weight};
use crate::sparse::Sparse;
use crate::{Format, Invalid, Options};

impl Head {
    pub fn new(
        request: Json<'_>,
        format: Format,
        candidates: Candidates,
        model_name: Option<String>,
        options: &Options,
    ) -> Result<Self, Invalid> {
        let preamble = format.wire().preamble(request)?;
        let host = (format == Format::Ollama).then_some(Host::Local);
        let resolved = Resolved::new(model_name.as_deref().unwrap_or_default(), host, &options.models);
        let pricer = Pricer::new(resolved.model, options.tokenizer.clone(), resolved.host, format, &preamble);
        let names_handles =
            options.has_store && preamble.tools.iter().any(|tool| is_read_more(&tool.name.text()));
        Ok(Self {
            format,
            candidates,
            model_name,
            resolved,
            context: Key::of_value(&(format, &pricer, names_handles)),
            instructions: Cost::new(pricer.instructions(&preamble), 0),
            instructions_field: preamble.instructions_field,
            tools: Cost::new(pricer.tools(&preamble), 0),
            has_built_in_tools: preamble
                .tools
                .iter()
                .any(|tool| !matches!(tool.kind, ToolKind::Function | ToolKind::Freeform)),
            max_output: preamble.max_output,
            served_window: preamble.served_window,
            elsewhere: preamble.elsewhere,
            slots: Slots::new(&pricer, names_handles.then_some(Handle::WIDEST)),
            names_handles,
            pricer,
        })
    }
}

impl Slots {
    fn new(pricer: &Pricer, handle: Option<Handle>) -> Self {
        // Text counts a little differently beside other text, or wrapped in JSON.
        const SEAMS: u64 = 6;

        let slot = |text: &str| Weight::text(pricer.text(text).at_most + SEAMS);
        let framing = pricer.message_framing(&Message::new(Role::User, Json::default(), Vec::new()))
            + pricer.run(Run { role: Role::User, entries: 1, calls: 0, results: 0 });
        Self {
            stub: slot(&marker::cleared(MANY, handle, ""))
                .max(slot(&marker::media_removed(MediaKind::Document))),
            excerpt: slot(&marker::omitted(MANY as usize, "character", &marker::about_result(MANY, handle)))
                .share(1.5),
            note: slot(&Note::longest_header()) + Weight::text(framing.at_most),
            label: slot(note::REQUEST_LABEL),
            summary_label: slot(note::SUMMARY_LABEL),
        }
    }
}

impl Item {
    pub fn new(entry: Json<'_>, key: Key, candidates: Candidates, head: &Head) -> Result<Self, Invalid> {
        let message = head.format.wire().message(entry)?;
        Ok(Self { signals: Signals::of(&message), ..Self::priced(entry, &message, key, candidates, head) })
    }

    /// Findings are about the request as it arrived, so an edited entry needs no signals.
    pub fn edited(entry: Json<'_>, key: Key, head: &Head) -> Result<Self, Invalid> {
        Ok(Self::priced(entry, &head.format.wire().message(entry)?, key, Candidates::ALL, head))
    }

    fn priced(entry: Json<'_>, message: &Message<'_>, key: Key, candidates: Candidates, head: &Head) -> Self {
        let wire = head.format.wire();
        let in_results = message.results().flat_map(|result| &result.parts);
        // Other models are served in Claude's format by servers that read every entry.
        let is_claude = head.pricer.model.family == Family::Claude;
        let mut item = Self {
            reach: if is_claude { wire.reach(entry) } else { Reach::Lasting },
            // The entry and its comma.
            weight: Weight { bytes: entry.raw().len() as u64 + 1, ..Weight::default() },
            reasoning_kind: reasoning_kind(message),
            is_citable: message.parts.iter().chain(in_results).any(|part| wire.is_citable(part.node)),
            has_citations: message.role == Role::Assistant
                && message.parts.iter().any(|part| wire.without_citations(part.node).is_some()),
            // Items are cached, and a growing `Vec` starts with room for four.
            calls: Vec::with_capacity(message.calls().count()),
            results: Vec::with_capacity(message.results().count()),
            ..Self::blank(key, message.role, candidates)
        };
        item.charge(Block::History, Cost::new(head.pricer.message_framing(message), 0));
        for part in &message.parts {
            item.add(part, &head.pricer);
        }
        for (result, scanned) in item.results.iter_mut().zip(message.results()).filter(|_| head.names_handles)
        {
            let text = output_text(&scanned.parts);
            result.source = (!text.is_empty()).then(|| output::Source::of(&text, result.cost.tokens));
        }
        if item.reach == Reach::Reminder {
            let own = Size::between(take(&mut item.blocks).total(), take(&mut item.weight.tokens));
            item.extras.reminder =
                own + head.pricer.run(Run { role: item.role, entries: 1, calls: 0, results: 0 });
        }
        item
    }

    pub(super) fn blank(key: Key, role: Role, candidates: Candidates) -> Self {
        Self {
            key,
            role,
            reach: Reach::Lasting,
            candidates,
            weight: Weight::default(),
            blocks: Blocks::default(),
            words: Cost::default(),
            reasoning_kind: ReasoningKind::None,
            calls: Vec::new(),
            results: Vec::new(),
            signals: Sparse::default(),
            extras: Sparse::default(),
            has_cache_marker: false,
            is_citable: false,
            has_citations: false,
            is_plain: true,
            has_state: false,
            has_unmeasured: false,
            is_reference: false,
        }
    }

    fn add(&mut self, part: &Part<'_>, pricer: &Pricer) {
        self.observe(part);
        self.is_plain &= matches!(part.kind, Kind::Text(_) | Kind::Media(_) | Kind::CacheBoundary);
        let cost = part_cost(part, pricer);
        match &part.kind {
            Kind::Text(text) if self.role == Role::User => self.add_words(&text.text(), cost, pricer),
            Kind::Media(_) if self.role == Role::User => {
                self.extras.media += cost;
                self.extras.media_parts += 1;
            }
            Kind::Passage if self.role == Role::User => {
                let before = self.extras.passages.last().map(|&(_, sum)| sum).unwrap_or_default();
                self.extras.passages.push((cost, before + cost.weight));
                return self.charge(Block::Passages, cost);
            }
            Kind::Call(call) => self.calls.push(Call {
                id: id(call.id),
                tool: id(call.name),
                outlasts_step: call.outlasts_step,
                alone: pricer.lone_call(call),
            }),
            Kind::Result(result) => self.add_result(result, pricer),
            Kind::Reasoning(reasoning) => {
                if reasoning.removable {
                    self.extras.thinking =
                        Some(XxHash3_128::oneshot(reasoning.hidden.text().as_bytes()) as u64);
                }
                return self.extras.reasoning += cost;
            }
            _ => {}
        }
        self.charge(block_of(part, Block::History), cost);
    }

    fn add_words(&mut self, text: &str, whole: Cost, pricer: &Pricer) {
        let (own, Some(note)) = Note::split(text) else { return self.words += whole };
        let cost = |text: &str| Cost::new(pricer.text(text), text.len());
        let own = if own.is_empty() { Cost::default() } else { cost(own) };
        self.words += own;
        self.extras.note = Some(Box::new(StoredNote {
            cost: whole - own,
            messages: note.messages,
            tokens: note.tokens,
            earlier: note.earlier.iter().map(|words| cost(words).weight).collect(),
            summary: note.summary.map(|summary| cost(summary).weight),
            request: note.request.map(cost),
        }));
    }

    fn add_result(&mut self, result: &scanned::ToolResult<'_>, pricer: &Pricer) {
        let mut cost = Cost::default();
        let mut batched = Size::default();
        let mut fixed = result.sealed;
        for part in &result.parts {
            self.observe(part);
            let part_cost = part_cost(part, pricer);
            self.charge(block_of(part, Block::ToolResults), part_cost);
            cost += part_cost;
            batched += pricer.batched(part);
            fixed |= matches!(part.kind, Kind::State { .. });
        }
        let is_stub = result.parts.first().is_some_and(|part| match part.kind {
            Kind::Text(value) | Kind::Data(value) => {
                value.get(DATA_KEY).or(value).raw().trim_start_matches('"').starts_with(marker::CLEARED)
            }
            _ => false,
        });
        self.results.push(ToolResult {
            id: id(result.id),
            cost,
            batched,
            running: result.running,
            fixed,
            source: None,
            is_stub,
        });
    }

    fn observe(&mut self, part: &Part<'_>) {
        self.has_cache_marker |= part.cache_marker.is_some();
        match &part.kind {
            Kind::State { .. } | Kind::Tools(_) => self.has_state = true,
            Kind::Reference { may_be_call } => {
                self.has_unmeasured = true;
                self.is_reference |= may_be_call;
            }
            Kind::Media(media) => self.has_unmeasured |= matches!(media.source, Source::Elsewhere),
            _ => {}
        }
    }

    fn charge(&mut self, block: Block, cost: Cost) {
        let block = if self.role == Role::Instruction { Block::Instructions } else { block };
        self.blocks[block] += cost.tokens;
        self.weight += Weight { bytes: 0, ..cost.weight };
    }
}

pub(crate) fn part_cost(part: &Part<'_>, pricer: &Pricer) -> Cost {
    let size: Size = pricer.part(part);
    let mut cost = Cost::new(size, part.node.raw().len());
    cost.weight.images =
        u64::from(matches!(&part.kind, Kind::Media(media) if media.kind == MediaKind::Image));
    cost
}

/// The texts of a tool result, with a line break between them.
pub(crate) fn output_text<'p, 'a: 'p>(parts: impl IntoIterator<Item = &'p Part<'a>>) -> String {
    let texts = parts.into_iter().filter_map(|part| match part.kind {
        Kind::Text(value) | Kind::Data(value) => Some(value.text_or_raw()),
        _ => None,
    });
    texts.collect::<Vec<_>>().join("\n")
}

/// A user's own words in a message, without any note.
pub(crate) fn own_words<'a>(message: &Message<'a>) -> Vec<Cow<'a, str>> {
    let own = |text: Cow<'a, str>| {
        let own = Note::split(&text).0;
        if own.len() == text.len() { text } else { Cow::Owned(own.to_owned()) }
    };
    message.texts().map(own).filter(|words| !words.is_empty()).collect()
}

fn id(id: Json<'_>) -> Key {
    Key::of(id.text_or_raw().as_bytes())
}

fn block_of(part: &Part<'_>, usual: Block) -> Block {
    match part.kind {
        Kind::Media(_) => Block::Media,
        Kind::State { .. } | Kind::Tools(_) => Block::Instructions,
        _ => usual,
    }
}

fn reasoning_kind(message: &Message<'_>) -> ReasoningKind {
    let removable = |part: &Part<'_>| match &part.kind {
        Kind::Reasoning(reasoning) => Some(reasoning.removable),
        _ => None,
    };
    match message.parts.iter().find_map(removable) {
        None => ReasoningKind::None,
        Some(false) => ReasoningKind::Attached,
        Some(true) if message.is_all_reasoning() => ReasoningKind::Alone,
        Some(true) => ReasoningKind::Removable,
    }
}
