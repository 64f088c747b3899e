//! Lists the ids and paths that dropped calls used, which an agent is likely to use again.
//!
//! They may have come from a tool, so they cannot go into the note, which is user-level text. They
//! join the first stub after it.

use std::collections::HashSet;
use std::sync::Arc;

use super::Rewritten;
use super::text::join;
use crate::cache::Key;
use crate::format::scanned::Kind;
use crate::json::{Document, Splice, quote};
use crate::marker::{self, DATA_KEY};
use crate::outline::Item;
use crate::plan::{Plan, Recall};
use crate::request::Request;
use crate::shorten::{list_within, names};

use crate::Invalid;

/// How far back to look. It bounds the work where calls name little.
const MOST_MESSAGES: usize = 200;
/// A call's first names say what it acts on. The rest are content.
const NAMES_PER_CALL: usize = 16;

/// The entry `carrier` with the list added to the stub that is its result at `position`.
pub(super) fn write(
    request: &Request<'_, '_>,
    plan: &Plan,
    Recall { index, position, limit }: Recall,
    (carrier, item): (&str, &Item),
) -> Result<Arc<Rewritten>, Invalid> {
    let (head, items) = (&request.outline.head, &request.outline.items);
    let is_dropped = |index: &usize| plan.kept.binary_search_by_key(index, |kept| kept.index).is_err();
    let sources = || {
        (0..index)
            .rev()
            .filter(|&index| !items[index].calls.is_empty())
            .filter(is_dropped)
            .take(MOST_MESSAGES)
    };
    let recipe = sources()
        .fold(Key::of_value(&(item.key, position, limit)), |key, index| items[index].key.within(key));
    Rewritten::cached(recipe, head, || {
        let mut seen = HashSet::new();
        let used = sources().flat_map(|index| used_names(request, index).unwrap_or_default());
        let room = (limit - head.slots.stub).tokens;
        let list = list_within(used.filter(|name| seen.insert(name.clone())), room, |text| {
            head.pricer.text(text).at_most
        });

        let document = Document::index(carrier, 0)?;
        let message = head.format.wire().message(document.root())?;
        let mut splice = Splice::new(carrier);
        let stub = message.results().nth(position).and_then(|result| result.parts.first());
        if let Some(Kind::Text(value) | Kind::Data(value)) =
            stub.map(|stub| &stub.kind).filter(|_| !list.is_empty())
        {
            let text = value.get(DATA_KEY).or(*value);
            splice.replace(text.raw(), quote(&join(&text.text(), &marker::dropped_calls_named(&list))));
        }
        Ok(splice.finish().into_owned())
    })
}

fn used_names(request: &Request<'_, '_>, index: usize) -> Result<Vec<String>, Invalid> {
    let document = request.body.document(index)?;
    let message = request.outline.head.format.wire().message(document.root())?;
    let mut used = Vec::new();
    for call in message.calls() {
        used.extend(names(&call.arguments.text_or_raw()).take(NAMES_PER_CALL).map(str::to_owned));
    }
    Ok(used)
}
