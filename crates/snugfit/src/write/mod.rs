//! Carries out a plan: writes the edited entries, and splices them into the caller's bytes.

mod changes;
mod entry;
mod note;
mod parts;
mod recall;
mod text;

use std::borrow::Cow;
use std::sync::Arc;

pub(crate) use self::changes::changes;
use crate::cache::{self, Footprint, Key};
use crate::json::{Body, Document, Splice};
use crate::outline::{Head, Item, Tally};
use crate::plan::{Edit, Host, Plan};
use crate::request::Request;
use crate::{Invalid, InvalidKind};

/// An entry that snugfit has written, priced just as if it had arrived so.
pub(crate) struct Rewritten {
    pub text: String,
    pub item: Item,
}

impl Footprint for Rewritten {
    fn footprint(&self) -> usize {
        self.text.capacity() + self.item.footprint()
    }
}

impl Rewritten {
    /// The entry that `recipe` describes, which `write` is asked for only the first time.
    fn cached(
        recipe: Key,
        head: &Head,
        write: impl FnOnce() -> Result<String, Invalid>,
    ) -> Result<Arc<Self>, Invalid> {
        cache::REWRITES.get_or_try(recipe.within(head.context), || {
            let text = write()?;
            let item = Item::edited(Document::index(&text, 0)?.root(), recipe, head)?;
            Ok(Arc::new(Self { text, item }))
        })
    }
}

/// The history as it will be sent.
#[derive(Clone)]
pub(crate) struct History<'r> {
    request: &'r Request<'r, 'r>,
    pub entries: Vec<Entry>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    /// Its position in the request. A new entry has that of the entry after it.
    pub index: usize,
    pub is_new: bool,
    pub rewritten: Option<Arc<Rewritten>>,
}

impl<'r> History<'r> {
    pub fn write(request: &'r Request<'r, 'r>, plan: &Plan) -> Result<Self, Invalid> {
        let entry = |index: usize, edit: &Edit| {
            let rewritten = (!edit.is_empty()).then(|| {
                let (item, head) = (&request.outline.items[index], &request.outline.head);
                let recipe = item.key.within(Key::of_value(edit));
                Rewritten::cached(recipe, head, || {
                    entry::edit(request.body.document(index)?.root(), item, edit, head)
                })
            });
            Ok(Entry { index, is_new: false, rewritten: rewritten.transpose()? })
        };
        let mut entries = Vec::with_capacity(plan.kept.len() + 1);
        for kept in &plan.kept {
            entries.push(entry(kept.index, &kept.edit)?);
        }
        let mut history = Self { request, entries };
        if let Some(recall) = plan.recall {
            let at = history.entries.partition_point(|entry| entry.index < recall.index);
            history.entries[at].rewritten =
                Some(recall::write(request, plan, recall, history.parts(&history.entries[at]))?);
        }
        if let Some(note) = &plan.note {
            let (Host::Item(index) | Host::Before(index)) = note.host;
            let position = history.entries.partition_point(|entry| entry.index < index);
            let host = matches!(note.host, Host::Item(_)).then(|| history.parts(&history.entries[position]));
            let rewritten = Some(note::write(request, plan, note, host)?);
            match note.host {
                Host::Item(_) => history.entries[position].rewritten = rewritten,
                Host::Before(_) => history.entries.insert(position, Entry { index, is_new: true, rewritten }),
            }
        }
        Ok(history)
    }

    /// Puts `text` ahead of the latest user message, or of the note that carries it.
    pub fn place_ahead_of_question(&mut self, text: &str) -> Result<(), Invalid> {
        let asks = |item: &Item| {
            !item.words.is_zero() || item.extras.note.as_ref().is_some_and(|note| note.request.is_some())
        };
        let last =
            |test: &dyn Fn(&Item) -> bool| self.entries.iter().rposition(|entry| test(self.parts(entry).1));
        let position = last(&asks).or_else(|| last(&|item| item.is_request(false))).ok_or_else(|| {
            Invalid::new(
                InvalidKind::Option,
                "passages",
                "the history has no user message to place them ahead of",
            )
        })?;
        let (head, (question, item)) = (&self.request.outline.head, self.parts(&self.entries[position]));
        let recipe = item.key.within(Key::of(text.as_bytes()));
        let rewritten =
            Rewritten::cached(recipe, head, || text::prepend(question, text, head.format.wire()))?;
        self.entries[position].rewritten = Some(rewritten);
        Ok(())
    }

    /// An entry's text and its outline.
    fn parts<'s>(&'s self, entry: &'s Entry) -> (&'s str, &'s Item) {
        match &entry.rewritten {
            Some(rewritten) => (&rewritten.text, &rewritten.item),
            None => (self.request.body.entries[entry.index], &self.request.outline.items[entry.index]),
        }
    }

    pub fn tally(&self) -> Tally {
        Tally::of(&self.request.outline, self.entries.iter().map(|entry| self.parts(entry).1))
    }

    pub fn into_body(self) -> String {
        let body = &self.request.body;
        let mut splice = without_options(body);
        let mut next = 0;
        let mut pending = None;
        for entry in &self.entries {
            if entry.is_new {
                pending = entry.rewritten.as_ref();
                continue;
            }
            if entry.index > next {
                splice.remove(body.run(next, entry.index - 1));
            }
            if let Some(new) = pending.take() {
                splice.insert_before(body.entries[entry.index], format!("{},", new.text));
            }
            if let Some(rewritten) = &entry.rewritten {
                splice.replace(body.entries[entry.index], &*rewritten.text);
            }
            next = entry.index + 1;
        }
        if next < body.entries.len() {
            let rest = body.run(next, body.entries.len() - 1);
            match pending {
                Some(new) => splice.replace(rest, &*new.text),
                None => splice.remove(rest),
            }
        }
        splice.finish().into_owned()
    }
}

/// The body as it arrived, less snugfit's options.
pub(crate) fn unchanged<'a>(body: &Body<'a>) -> Cow<'a, str> {
    without_options(body).finish()
}

pub(crate) fn without_options<'a>(body: &Body<'a>) -> Splice<'a> {
    let mut splice = Splice::new(body.text);
    if let Some(options) = &body.options {
        splice.remove(options.member);
    }
    splice
}
