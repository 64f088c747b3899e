//! Edits to the parts of a tool result or a message.

use std::borrow::Cow;

use super::text;
use crate::format::scanned::{Kind, Message, Part};
use crate::json::{Document, Json, Splice, quote};
use crate::marker::{self, DATA_KEY};
use crate::note::Note;
use crate::outline::{Head, output_text, part_cost};
use crate::output::{Handle, Source};
use crate::plan::Edit;
use crate::shorten::{Style, list_within, names, shorten};
use crate::size::{Cost, Weight};

pub(super) struct PartWriter<'a> {
    splice: Splice<'a>,
    head: &'a Head,
    in_batch: bool,
}

impl<'a> PartWriter<'a> {
    pub fn new(entry: &'a str, head: &'a Head, edit: &Edit) -> Self {
        Self { splice: Splice::new(entry), head, in_batch: edit.in_batch }
    }

    pub fn finish(self) -> Cow<'a, str> {
        self.splice.finish()
    }

    pub fn remove(&mut self, part: &Part<'_>) {
        match part.kind {
            // A string that is a part by itself is a field, which has to stay.
            Kind::Text(_) if part.node.is_string() => self.splice.replace(part.node.raw(), r#""""#),
            _ => self.splice.remove(part.node.raw()),
        }
    }

    /// Removes the attached media that `limit` has no room for, and says so in the text beside it.
    pub fn detach(&mut self, entry: Json<'_>, message: &Message<'_>, parts: &[&Part<'_>], limit: Weight) {
        let costs: Vec<_> = parts.iter().map(|&part| (part, self.cost(part))).collect();
        let stays = self.choose(&costs, limit).0;
        let going = parts.iter().zip(stays).filter(|(part, stays)| part.is_attached() && !stays);
        let count = going.map(|(part, _)| self.remove(part)).count();
        if count == 0 {
            return;
        }
        let marker = marker::omitted(count, "attachment", "");
        match parts[0].kind {
            Kind::Data(data) => self.splice.append(data.raw(), &data_member(&marker)),
            _ => {
                text::append(&mut self.splice, entry, message.content, &marker, None, self.head.format.wire())
            }
        }
    }

    /// Puts one text in place of several parts. It inherits their cache marker.
    pub fn replace_all(&mut self, parts: &[&Part<'_>], text: &str) {
        let Some((first, rest)) = parts.split_first() else { return };
        match first.kind {
            Kind::Text(string) if rest.is_empty() || first.node.is_string() => {
                self.splice.replace(string.raw(), quote(text))
            }
            Kind::Data(data) => self.splice.replace(data.raw(), format!("{{{}}}", data_member(text))),
            _ => {
                let cache_marker = parts.iter().find_map(|part| part.cache_marker);
                self.splice.replace(first.node.raw(), self.head.format.wire().text_part(text, cache_marker));
            }
        }
        rest.iter().for_each(|part| self.remove(part));
    }

    pub fn drop_citations(&mut self, part: &Part<'_>) {
        if let Some(plain) = self.head.format.wire().without_citations(part.node) {
            self.splice.replace(part.node.raw(), plain);
        }
    }

    /// Leaves a stub for output of `tokens`, which lists its ids and paths as far as `limit` goes.
    pub fn clear(&mut self, parts: &[&Part<'_>], limit: Weight, tokens: u64, handle: Option<Handle>) {
        /// What the words that introduce the list take.
        const LEAD: u64 = 4;
        let room = (limit - self.head.slots.stub).tokens.saturating_sub(LEAD);
        let output = output_text(parts.iter().copied().filter(|_| room > 0));
        let named = list_within(names(&output), room, |text| self.head.pricer.text(text).at_most);
        self.replace_all(parts, &marker::cleared(tokens, handle, &named));
    }

    pub fn drop_media(&mut self, parts: &[&Part<'_>]) {
        for part in parts {
            if let Kind::Media(media) = &part.kind {
                self.replace_all(&[part], &marker::media_removed(media.kind));
            }
        }
    }

    /// Brings `parts` within `limit`. Texts share the room, and anything else stays or goes whole.
    pub fn shorten(
        &mut self,
        parts: &[&Part<'_>],
        limit: Weight,
        style: Style,
        summary: Option<&str>,
        source: Option<Source>,
    ) {
        // A note is no part of the message that hosts it.
        let parts: Vec<(&Part<'_>, Cost)> =
            parts.iter().map(|&part| (part, self.own_cost(part, style))).collect();
        let tokens = parts.iter().map(|(_, cost)| cost.tokens).sum();
        let about = if style == Style::Prose {
            marker::about_input(tokens, None)
        } else {
            marker::about_result(
                source.map_or(tokens, |source| source.tokens),
                source.map(|source| source.handle),
            )
        };
        // The first gap holds the summary, and has that much more room.
        let mut summary = summary.map(|summary| {
            (marker::about_input(tokens, Some(summary)), Weight::text(self.head.pricer.text(summary).at_most))
        });
        let (stays, for_texts) =
            self.choose(&parts, limit - summary.as_ref().map(|(_, room)| *room).unwrap_or_default());
        let texts = parts.iter().zip(&stays).filter(|((part, _), stays)| **stays && is_text(part));
        let share = for_texts.ceiling(&texts.map(|((_, cost), _)| cost.weight).collect::<Vec<_>>());

        let parts: Vec<_> = parts.into_iter().zip(stays).collect();
        for run in parts.chunk_by(|(_, one), (_, other)| !one && !other) {
            match *run {
                [((part, cost), true)] if is_text(part) && !cost.weight.fits(share) => {
                    let (about, room) = summary.take().unwrap_or((about.clone(), Weight::default()));
                    self.shorten_text(part, cost, share + room, style, &about);
                }
                [(_, true)] => {}
                [((part @ Part { kind: Kind::Media(_), .. }, _), false)] => self.drop_media(&[part]),
                _ => {
                    let omitted: Vec<_> = run.iter().map(|((part, _), _)| *part).collect();
                    let about = summary.take().map_or(about.clone(), |(about, _)| about);
                    let marker = marker::omitted(omitted.len(), "part", &about);
                    let cache_marker = omitted.iter().find_map(|part| part.cache_marker);
                    match self.head.format.wire().part_like(omitted[0].node, &marker, cache_marker) {
                        Some(alike) if run.len() < parts.len() => {
                            self.splice.replace(omitted[0].node.raw(), alike);
                            omitted[1..].iter().for_each(|part| self.remove(part));
                        }
                        _ => self.replace_all(&omitted, &marker),
                    }
                }
            }
        }
    }

    /// Which parts can stay, taken in order, and the room that is left for the texts among them.
    fn choose(&self, parts: &[(&Part<'_>, Cost)], limit: Weight) -> (Vec<bool>, Weight) {
        let excerpt = self.head.slots.excerpt;
        let least = |(part, cost): &(&Part<'_>, Cost)| {
            if is_text(part) { cost.weight.min(excerpt) } else { cost.weight }
        };
        let all_stay = parts.iter().map(least).sum::<Weight>().fits(limit);
        // The marker for the next gap is always provided for.
        let is_wrapped = |part: &Part<'_>| self.head.format.wire().part_like(part.node, "", None).is_some();
        let gap = if parts.iter().any(|(part, _)| is_wrapped(part)) { excerpt + excerpt } else { excerpt };
        let mut left = if all_stay { limit } else { limit - gap };
        let mut for_texts = Weight::default();
        let mut stays = Vec::with_capacity(parts.len());
        for entry in parts {
            let closes_gap = stays.last() == Some(&false);
            let needs = least(entry) + if closes_gap { gap } else { Weight::default() };
            let fits = needs.fits(left) || entry.1.is_zero();
            if fits {
                left = left - needs;
                for_texts += if is_text(entry.0) { least(entry) } else { Weight::default() };
            }
            stays.push(fits);
        }
        (stays, for_texts + left)
    }

    fn shorten_text(&mut self, part: &Part<'_>, cost: Cost, limit: Weight, style: Style, about: &str) {
        let (Kind::Text(value) | Kind::Data(value)) = part.kind else { return };
        let text = value.text_or_raw();
        let own = own_text(&text, style);
        let is_json = value.is_object() || value.is_array();
        let pricer = &self.head.pricer;
        let count = |text: &str| match is_json.then(|| Document::parse(text)).flatten() {
            Some(data) => pricer.data(data.root()).at_most,
            None if self.in_batch && style == Style::ToolOutput => {
                (pricer.text(text) + pricer.batched_text(text)).at_most
            }
            None => pricer.text(text).at_most,
        };
        let shortened = shorten(own, cost.weight.tokens, limit, style, about, count) + &text[own.len()..];
        self.splice.replace(value.raw(), if is_json { shortened } else { quote(&shortened) });
    }

    fn cost(&self, part: &Part<'_>) -> Cost {
        let mut cost = part_cost(part, &self.head.pricer);
        cost.weight.tokens += if self.in_batch { self.head.pricer.batched(part).at_most } else { 0 };
        cost
    }

    fn own_cost(&self, part: &Part<'_>, style: Style) -> Cost {
        match part.kind {
            Kind::Text(string) if style == Style::Prose => {
                let text = string.text();
                let own = own_text(&text, style);
                Cost::new(self.head.pricer.text(own), own.len())
            }
            _ => self.cost(part),
        }
    }
}

fn is_text(part: &Part<'_>) -> bool {
    matches!(part.kind, Kind::Text(_) | Kind::Data(_))
}

fn data_member(marker: &str) -> String {
    format!("{}:{}", quote(DATA_KEY), quote(marker))
}

fn own_text(text: &str, style: Style) -> &str {
    if style == Style::Prose { Note::split(text).0 } else { text }
}
