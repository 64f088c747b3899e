//! The list of changes, with sizes taken from what was really written.

use super::History;
use crate::outline::Item;
use crate::plan::{Edit, Plan, Quote, ResultCut};
use crate::{Change, ChangeKind, Place};

pub(crate) fn changes(history: &History<'_>, plan: &Plan) -> Vec<Change> {
    let outline = &history.request.outline;
    let note = history.entries.iter().find_map(|entry| entry.rewritten.as_ref()?.item.extras.note.as_deref());
    let mut note_tokens = note.filter(|_| plan.note.is_some()).map(|note| note.cost.tokens);
    let is_summarized = plan.note.as_ref().is_some_and(|note| note.summary.is_some());
    let kind = if is_summarized { ChangeKind::SummarizeHistory } else { ChangeKind::DropHistory };
    let mut changes = Vec::new();
    let mut dropped = |changes: &mut Vec<Change>, start: usize, end: usize| {
        if start < end {
            let at = Place { entries: Some((start, end)), ..outline.place(start) };
            let before = outline.items[start..end].iter().map(|item| item.tokens()).sum();
            changes.push(Change::new(kind, at, before, note_tokens.take().unwrap_or(0)));
        }
    };
    let mut next = 0;
    for (kept, entry) in plan.kept.iter().zip(history.entries.iter().filter(|entry| !entry.is_new)) {
        dropped(&mut changes, next, kept.index);
        next = kept.index + 1;
        if let Some(new) = &entry.rewritten {
            edited(
                &mut changes,
                outline.place(kept.index),
                &kept.edit,
                &outline.items[kept.index],
                &new.item,
            );
        }
    }
    dropped(&mut changes, next, outline.items.len());

    let host = || outline.items.iter().position(|item| item.extras.note.is_some()).unwrap_or(0);
    // No step went, so it is a stored note that gave up some of its quotations.
    if let Some(after) = note_tokens {
        let before = outline.items[host()].extras.note.as_ref().map_or(0, |note| note.cost.tokens);
        changes.push(Change::new(kind, outline.place(host()), before, after));
    }
    if let Some(&(quote, Some(_))) = plan.note.as_ref().and_then(|note| note.request.as_ref()) {
        let (index, before) = match quote {
            Quote::Item(index) => (index, Some(outline.items[index].words)),
            _ => (host(), outline.items[host()].extras.note.as_ref().and_then(|note| note.request)),
        };
        let [before, after] =
            [before, note.and_then(|note| note.request)].map(|cost| cost.unwrap_or_default().tokens);
        changes.push(Change::new(ChangeKind::ShortenUserInput, outline.place(index), before, after));
    }
    changes.sort_by_key(|change| change.at.entries);
    changes
}

fn edited(changes: &mut Vec<Change>, at: Place, edit: &Edit, old: &Item, new: &Item) {
    let mut record = |kind, tokens: &dyn Fn(&Item) -> u64| {
        changes.push(Change::new(kind, at, tokens(old), tokens(new)));
    };
    if edit.drop_reasoning {
        record(ChangeKind::DropReasoning, &|item| item.extras.reasoning.tokens);
    }
    if edit.drop_citations {
        record(ChangeKind::DropCitations, &|item| item.blocks.total());
    }
    for &(position, cut) in &edit.results {
        let kind = match cut {
            ResultCut::Cap(_) => ChangeKind::CapToolResult,
            ResultCut::Clear(_) => ChangeKind::ClearToolResult,
        };
        record(kind, &|item| item.results.get(position).map_or(0, |result| result.cost.tokens));
    }
    if edit.input.is_some() {
        record(ChangeKind::ShortenUserInput, &|item| item.input().tokens);
    }
    if edit.drop_media {
        record(ChangeKind::DropMedia, &|item| item.input().tokens.saturating_sub(old.words.tokens));
    }
    let dropped = old.extras.passages.iter().enumerate().skip(edit.passages.unwrap_or(usize::MAX));
    changes.extend(dropped.map(|(rank, (passage, _))| Change {
        id: Some(format!("search result {rank}")),
        ..Change::new(ChangeKind::DropPassage, at, passage.tokens, 0)
    }));
}
