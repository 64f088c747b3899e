//! From bytes to an outline. Whatever has been seen before is looked up, not scanned.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, ScopedJoinHandle};

use snugfit_tokens::TWO_THREADS_FROM_BYTES;

use crate::cache::{self, Key};
use crate::format::Candidates;
use crate::json::{Body, Document, Field, Json};
use crate::model::{Family, Model};
use crate::outline::{Head, Item, Outline};
use crate::{Format, Invalid, InvalidKind, Options};

/// A body, the options that apply to it, and its outline.
pub(crate) struct Request<'a, 'o> {
    pub body: Body<'a>,
    pub options: Cow<'o, Options>,
    pub outline: Outline,
}

/// Why a history could not be read in the format that was tried.
enum Misread {
    Invalid(Invalid),
    /// The entry at this position allows only these formats.
    Foreign(usize, Candidates),
}

impl<'a, 'o> Request<'a, 'o> {
    pub fn read(bytes: &'a [u8], options: &'o Options) -> Result<Self, Invalid> {
        let body = Body::split(bytes)?;
        let options = match body.options.as_ref().filter(|field| field.value != "null") {
            Some(field) => {
                Cow::Owned(options.clone().overridden_by(field.value).map_err(|e| e.within("snugfit"))?)
            }
            None => Cow::Borrowed(options),
        };
        let mut head = head(&body, &options, options.format)?;
        let mut candidates = options.format.is_none().then_some(head.candidates);
        let items = loop {
            match (items(&body, &head, &mut candidates), candidates) {
                (Ok(items), _) => break items,
                (Err(Misread::Invalid(invalid)), _) => return Err(invalid),
                (Err(Misread::Foreign(index, marks)), so_far) => {
                    let so_far = so_far.unwrap_or(Candidates::ALL);
                    let Some(format) = (so_far & marks).choose(head.format) else {
                        let why = format!("this entry looks like {marks}, and the rest like {so_far}");
                        return Err(unknown_format(why).within(head.place(index)));
                    };
                    candidates = Some(so_far & marks);
                    head = self::head(&body, &options, Some(format))?;
                }
            }
        };
        let item_bytes: usize = body.entries.iter().map(|entry| entry.len() + 1).sum();
        let options_bytes = body.options.as_ref().map_or(0, |field| field.member.len());
        let other_bytes = body.text.len().saturating_sub(item_bytes + options_bytes) as u64;
        Ok(Self { body, options, outline: Outline::new(head, items, other_bytes) })
    }
}

fn head(body: &Body<'_>, options: &Options, format: Option<Format>) -> Result<Arc<Head>, Invalid> {
    let fields = body.fields.iter().map(Field::key);
    let key = fields.fold(
        Key::of_value(&(
            &options.model,
            &options.models,
            &options.tokenizer,
            options.has_store,
            format,
            body.history_field,
        )),
        |key, field| field.within(key),
    );
    let head = cache::HEADS.get_or_try(key, || {
        let text = fields_as_object(&body.fields);
        let document = Document::index(&text, 0).map_err(|error| in_some_field(&body.fields, error))?;
        let request = document.root();
        let named = request.get("model").or(request.get("modelId"));
        let model = options.model.clone().or_else(|| named.is_string().then(|| named.text().into_owned()));
        let candidates = Candidates::for_preamble(request, body.history_field);
        let format = format.map_or_else(|| guess(request, candidates, model.as_deref()), Ok)?;
        Head::new(request, format, candidates, model, options).map(Arc::new)
    })?;
    check_history(body, &head)?;
    Ok(head)
}

fn fields_as_object(fields: &[Field<'_>]) -> String {
    let members: Vec<&str> = fields.iter().map(|field| field.member).collect();
    ["{", &members.join(","), "}"].concat()
}

/// Names the field that could not be indexed.
fn in_some_field(fields: &[Field<'_>], error: Invalid) -> Invalid {
    match fields.iter().find(|field| Document::index(field.value, 1).is_err()) {
        Some(field) => error.within(&field.name),
        None => error,
    }
}

fn guess(request: Json<'_>, candidates: Candidates, model: Option<&str>) -> Result<Format, Invalid> {
    let format = candidates.choose(Format::likely(request, Model::named(model).family == Family::Claude));
    format.ok_or_else(|| unknown_format("the request has fields of several formats".into()))
}

fn unknown_format(evidence: String) -> Invalid {
    let why = format!("{evidence}; say which it is with the `format` option (--format)");
    Invalid::new(InvalidKind::UnknownFormat, "", why)
}

fn check_history(body: &Body<'_>, head: &Head) -> Result<(), Invalid> {
    let wire = head.format.wire();
    let field = wire.history_field();
    // The provider may hold the whole history.
    let is_missing = body.history.is_empty() && head.elsewhere.is_empty();
    if is_missing || body.history_field.is_some_and(|given| given != field) {
        return Err(Invalid::shape(field, format!("missing from a request in the format {}", head.format)));
    }
    if !(body.has_list() || body.history.is_empty() || wire.takes_lone_entry()) {
        return Err(Invalid::shape(field, "expected an array"));
    }
    Ok(())
}

/// Reads the history. While the format is a guess, `candidates` narrows with each entry.
fn items(
    body: &Body<'_>,
    head: &Head,
    candidates: &mut Option<Candidates>,
) -> Result<Vec<Arc<Item>>, Misread> {
    let is_guess = candidates.is_some();
    let count = body.entries.len();
    // A second thread fills the cache from the end, until it meets this one. Its errors are met again here.
    let unclaimed = AtomicUsize::new(0);
    let claim = || unclaimed.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok();
    let from_the_end = || {
        let claimed = (0..count).rev().take_while(|_| claim());
        claimed
            .map(|index| item(body, head, index, is_guess, || {}))
            .take_while(Result::is_ok)
            .for_each(drop);
    };
    thread::scope(|scope| {
        let (mut is_shared, mut helper) = (false, None);
        let mut items = Vec::with_capacity(count);
        let read = (0..count).try_for_each(|index| {
            // Pricing the entry that the other thread is at would double its time and memory.
            drop(helper.take_if(|_| !claim()).map(ScopedJoinHandle::join));
            let item = item(body, head, index, is_guess, || {
                let later = count - index - 1;
                if !is_shared && later > 0 && body.run(index + 1, count - 1).len() >= TWO_THREADS_FROM_BYTES {
                    is_shared = true;
                    unclaimed.store(later, Relaxed);
                    // Where no thread can be had, this one does it all.
                    helper = thread::Builder::new().spawn_scoped(scope, from_the_end).ok();
                }
            })?;
            *candidates = candidates.map(|so_far| so_far & item.candidates);
            items.push(item);
            Ok(())
        });
        unclaimed.store(0, Relaxed);
        read.map(|()| items)
    })
}

/// One entry, from the cache if it is there. `on_miss` is called before it is priced.
fn item(
    body: &Body<'_>,
    head: &Head,
    index: usize,
    is_guess: bool,
    on_miss: impl FnOnce(),
) -> Result<Arc<Item>, Misread> {
    let invalid = |error: Invalid| Misread::Invalid(error.within(head.place(index)));
    let check = |marks: Candidates| {
        if is_guess && !marks.contains(head.format) { Err(Misread::Foreign(index, marks)) } else { Ok(()) }
    };
    body.check_nesting(index).map_err(invalid)?;
    let key = body.key(index);
    let item = cache::ITEMS.get_or_try(key.within(head.context), || {
        let document = body.document(index).map_err(invalid)?;
        let marks = Candidates::for_entry(document.root());
        check(marks)?;
        on_miss();
        Item::new(document.root(), key, marks, head).map(Arc::new).map_err(invalid)
    })?;
    check(item.candidates).map(|()| item)
}
