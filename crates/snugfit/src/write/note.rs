//! Writes the note into its host, absorbing any that is there.

use std::sync::Arc;

use super::Rewritten;
use super::text::{append, join};
use crate::cache::Key;
use crate::format::Wire;
use crate::format::scanned::{Kind, Part};
use crate::json::{Document, Splice, quote};
use crate::note::Note;
use crate::outline::{Item, own_words};
use crate::plan::{NotePlan, Plan, Quote};
use crate::request::Request;
use crate::shorten::{Style, shorten};
use crate::{Invalid, marker};

/// `host` is the text and outline of the message that takes the note, if it is not a new one.
pub(super) fn write(
    request: &Request<'_, '_>,
    plan: &Plan,
    note: &NotePlan,
    host: Option<(&str, &Item)>,
) -> Result<Arc<Rewritten>, Invalid> {
    let (head, items) = (&request.outline.head, &request.outline.items);
    let stored = host.and_then(|(_, item)| item.extras.note.as_deref());
    let kept_tokens: u64 = plan.kept.iter().map(|kept| items[kept.index].tokens()).sum();
    let all_tokens: u64 = items.iter().map(|item| item.tokens()).sum();
    let messages = (items.len() - plan.kept.len()) as u64 + stored.map_or(0, |note| note.messages);
    let tokens = all_tokens - kept_tokens + stored.map_or(0, |note| note.tokens);
    let marked = moved_cache_marker(request, plan, note);

    let source = |quote: Quote| match quote {
        Quote::Item(index) => items[index].key,
        stored => Key::of_value(&stored),
    };
    let recipe = Key::of_value(&(
        host.map(|(_, item)| item.key),
        (messages, tokens, marked.map(|index| items[index].key)),
        note.earlier.iter().fold(Key::default(), |all, &quote| source(quote).within(all)),
        note.request.as_ref().map(|(quote, cut)| (source(*quote), cut)),
        (note.summarized.is_some(), &note.summary),
    ));
    Rewritten::cached(recipe, head, || {
        let wire = head.format.wire();
        let Some((host, _)) = host else {
            return Ok(wire.user_message(&compose(request, note, messages, tokens, Note::default())?));
        };
        let document = Document::index(host, 0)?;
        let message = wire.message(document.root())?;
        let old = message.parts.iter().find_map(|part| match part.kind {
            Kind::Text(string) => {
                Some((part, string, string.text())).filter(|(.., text)| Note::split(text).1.is_some())
            }
            _ => None,
        });
        let (own, old_note) = old.as_ref().map_or(("", None), |(.., text)| Note::split(text));
        let text = compose(request, note, messages, tokens, old_note.unwrap_or_default())?;
        let cache_marker =
            marked.map(|index| cache_marker(request.body.entries[index], wire)).transpose()?.flatten();
        let is_marked = message.parts.iter().any(|part| part.cache_marker.is_some());
        let mut splice = Splice::new(host);
        match &old {
            Some((part, ..)) if part.node.is_object() && !is_marked && cache_marker.is_some() => {
                splice.replace(part.node.raw(), wire.text_part(&join(own, &text), cache_marker.as_deref()));
            }
            Some((_, string, _)) => splice.replace(string.raw(), quote(&join(own, &text))),
            None => {
                append(&mut splice, document.root(), message.content, &text, cache_marker.as_deref(), wire)
            }
        }
        Ok(splice.finish().into_owned())
    })
}

fn compose(
    request: &Request<'_, '_>,
    plan: &NotePlan,
    messages: u64,
    tokens: u64,
    stored: Note<'_>,
) -> Result<String, Invalid> {
    let head = &request.outline.head;
    let words = |quote: Quote| -> Result<String, Invalid> {
        Ok(match quote {
            Quote::Item(index) => {
                let document = request.body.document(index)?;
                own_words(&head.format.wire().message(document.root())?).join("\n")
            }
            Quote::Stored(position) => stored.earlier.get(position).copied().unwrap_or_default().to_owned(),
            Quote::StoredRequest => stored.request.unwrap_or_default().to_owned(),
        })
    };
    let earlier: Vec<String> = plan.earlier.iter().map(|&quote| words(quote)).collect::<Result<_, _>>()?;
    let mut current = plan.request.as_ref().map(|(quote, _)| words(*quote)).transpose()?;
    if let (Some(words), Some((_, Some(cut)))) = (&mut current, &plan.request) {
        let size = head.pricer.text(words);
        let count = |text: &str| head.pricer.text(text).at_most;
        *words = shorten(
            words,
            size.at_most,
            cut.limit,
            Style::Prose,
            &marker::about_input(size.tokens, cut.summary.as_deref()),
            count,
        );
    }
    let earlier = earlier.iter().map(String::as_str).collect();
    let summary = plan.summary.as_deref().or(stored.summary.filter(|_| plan.summarized.is_some()));
    Ok(Note { messages, tokens, summary, earlier, request: current.as_deref() }.to_string())
}

/// The dropped item whose cache marker moves to the note: the first marked one after the note,
/// since markers with longer lifetimes must come first.
fn moved_cache_marker(request: &Request<'_, '_>, plan: &Plan, note: &NotePlan) -> Option<usize> {
    let host = note.host.item()?;
    let items = &request.outline.items;
    let first = (host + 1..items.len()).find(|&index| items[index].has_cache_marker)?;
    plan.kept.binary_search_by_key(&first, |kept| kept.index).is_err().then_some(first)
}

fn cache_marker(entry: &str, wire: &dyn Wire) -> Result<Option<String>, Invalid> {
    fn first<'a>(parts: &[Part<'a>]) -> Option<&'a str> {
        parts.iter().find_map(|part| match &part.kind {
            Kind::Result(result) => first(&result.parts).or(part.cache_marker),
            _ => part.cache_marker,
        })
    }
    let document = Document::index(entry, 0)?;
    Ok(first(&wire.message(document.root())?.parts).map(str::to_owned))
}
