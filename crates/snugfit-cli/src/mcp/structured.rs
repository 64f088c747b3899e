//! Shortens `structuredContent` so that it stays valid against its `outputSchema`.
//!
//! The schema is not interpreted here. A value is cut and validated, each fault becomes a need at
//! its place, and the value is cut again. So `$ref`, `anyOf` and the like take no code, and nothing
//! is returned that the validator has not passed.

use std::collections::BTreeSet;

use super::pager::Pager;
use super::raw::{Edits, Raw, quote};
use super::schema::{Fault, Formats, Schema, Wants};
use super::trim::{Needs, Trim};

/// Cuts tried, for size and validity together, before giving up.
const MOST_TRIES: usize = 16;

/// What a tool's listing says of its output.
#[derive(Clone, Copy)]
pub(super) enum Declared<'a> {
    Schema(&'a str),
    Nothing,
    /// The tool has not been seen in a listing.
    Unknown,
}

pub(super) struct Shortened {
    /// `None` if no valid value within the budget was found.
    pub json: Option<String>,
    /// Tells the model what happened, and how to read the whole.
    pub notice: String,
}

pub(super) fn shorten(value: Raw, tokens: u64, declared: Declared, pager: &Pager) -> Shortened {
    let rest = pager.keep(value.json());
    let notice = format!("[snugfit: structuredContent is shortened from {tokens} tokens. {rest}]");
    let cutter = Cutter { value, tokens, notice: &notice, pager };
    let json = match declared {
        Declared::Schema(schema) => cutter.within_schema(schema),
        Declared::Nothing => cutter.cut(None),
        Declared::Unknown => None,
    };
    if json.is_some() {
        return Shortened { json, notice };
    }
    let notice = format!(
        "[snugfit: the tool ran, so do not repeat the call. Its structuredContent of {tokens} tokens is left \
         out, as no shorter form is known to be valid. {rest}]"
    );
    Shortened { json, notice }
}

struct Cutter<'a> {
    value: Raw<'a>,
    tokens: u64,
    notice: &'a str,
    pager: &'a Pager,
}

impl Cutter<'_> {
    fn within_schema(&self, schema: &str) -> Option<String> {
        let schema = Raw::parse(schema)?.value()?;
        for formats in [Formats::Checked, Formats::Ignored] {
            let schema = Schema::compile(&schema, formats)?;
            if let Some(json) = self.cut(Some(&schema)) {
                return Some(json);
            }
            if schema.faults(&self.value.value()?).is_empty() {
                return None;
            }
        }
        // The server broke its own schema, so there is no validity to keep.
        self.cut(None)
    }

    fn cut(&self, schema: Option<&Schema>) -> Option<String> {
        let faults = |json: &str| match schema {
            Some(schema) => Some(schema.faults(&Raw::parse(json)?.value()?)),
            None => Some(Vec::new()),
        };
        let all_bytes = self.value.json().len() as u64;
        // A string that is most of the value usually repeats the text block, and so gets the same handle.
        let shorten_text = |text: &str, bytes: u64| {
            let is_most = text.len() as u64 * 2 > all_bytes;
            is_most.then(|| self.pager.cap(text, bytes * self.tokens / all_bytes))
        };
        let member = format!(r#""snugfit":{}"#, quote(self.notice));
        let room = self.pager.budget().saturating_sub(self.pager.count(&member) + 2);
        let aim = |bytes: u64, tokens: u64| bytes * room / tokens * 9 / 10;
        let (mut bytes, mut needs) = (aim(all_bytes, self.tokens), Needs::new());
        for _ in 0..MOST_TRIES {
            let mut trim = Trim { needs: &needs, shorten_text: &shorten_text, cuts: BTreeSet::new() };
            let json = trim.value(self.value, "", bytes);
            let (cuts, found) = (trim.cuts, faults(&json)?);
            if !found.is_empty() {
                learn(&mut needs, &found, &cuts).then_some(())?;
                continue;
            }
            let tokens = self.pager.count(&json);
            if tokens <= room {
                // For hosts that show the model no text blocks.
                let marked = with_member(&json, &member);
                let is_valid = |marked: &String| faults(marked).is_some_and(|faults| faults.is_empty());
                return Some(marked.filter(is_valid).unwrap_or(json));
            }
            if bytes == 0 {
                break;
            }
            bytes = aim(bytes, tokens);
        }
        None
    }
}

fn with_member(json: &str, member: &str) -> Option<String> {
    let object =
        Raw::parse(json).filter(|value| value.is_object() && value.members().get("snugfit").is_none())?;
    let mut edits = Edits::new(json);
    edits.append(object, member);
    edits.apply()
}

/// Turns faults into needs, and says whether any is new.
fn learn(needs: &mut Needs, faults: &[Fault], cuts: &BTreeSet<String>) -> bool {
    let mut learned = false;
    for fault in faults.iter().filter(|fault| cuts.contains(&fault.pointer)) {
        let need = needs.entry(fault.pointer.clone()).or_default();
        match &fault.wants {
            Wants::Length(length) if *length > need.length => (need.length, learned) = (*length, true),
            Wants::Members(names) => {
                names.iter().for_each(|name| learned |= need.members.insert(name.clone()))
            }
            _ => {}
        }
    }
    if learned {
        return true;
    }
    // Every branch of a failed `anyOf` has its faults. The deepest come from the branch that was meant.
    let places: BTreeSet<_> = faults.iter().map(|fault| fault.pointer.clone()).collect();
    let is_cut = |place: &String| cuts.contains(place) || has_beneath(cuts, place);
    let places: BTreeSet<_> = places.into_iter().filter(is_cut).collect();
    for place in places.iter().filter(|place| !has_beneath(&places, place)) {
        learned |= !std::mem::replace(&mut needs.entry(place.clone()).or_default().whole, true);
    }
    learned
}

fn has_beneath(pointers: &BTreeSet<String>, parent: &str) -> bool {
    let prefix = format!("{parent}/");
    pointers.range(prefix.clone()..).next().is_some_and(|pointer| pointer.starts_with(&prefix))
}
