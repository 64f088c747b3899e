//! Sets each result beside its call, and beside the other pages of the same query.

use std::collections::{BTreeMap, BTreeSet};

use super::asked::{Asked, Position};
use super::{Shown, Sign};
use crate::cache::{Key, KeyMap};
use crate::outline::Outline;

/// Row counts at which servers stop when a call sets no limit.
const COMMON_CAPS: [u64; 4] = [1_000, 2_000, 5_000, 10_000];

/// A result and its call.
pub(super) struct Exchange<'a> {
    pub shown: &'a Shown,
    pub asked: &'a Asked,
    pub expected: Option<u64>,
}

/// The calls that differ only in their paging parameters.
#[derive(Default)]
pub(super) struct Series {
    starts: BTreeSet<u64>,
    /// By start and cursor, so that a page that was fetched twice counts once.
    pages: KeyMap<Page>,
    rows: u64,
    /// Whether a page fetched by cursor was the last.
    has_ended: bool,
}

#[derive(Default)]
struct Page {
    rows: u64,
    /// The highest limit that it was asked for with.
    limit: u64,
}

impl Series {
    pub fn add(&mut self, exchange: &Exchange<'_>) {
        let Exchange { shown, asked, .. } = exchange;
        self.starts.insert(asked.start());
        self.has_ended |= asked.cursor.is_some() && shown.signs.is_empty() && !exchange.is_full();
        let page = self.pages.entry(exchange.page()).or_default();
        let rows = shown.rows.unwrap_or(0).max(page.rows);
        self.rows += rows - page.rows;
        *page = Page { rows, limit: page.limit.max(asked.limit.unwrap_or(u64::MAX)) };
    }
}

impl Exchange<'_> {
    fn page(&self) -> Key {
        Key::of_value(&(self.asked.start().max(1), self.asked.cursor))
    }

    /// A limit of one asks for one thing, not for a page.
    fn is_full(&self) -> bool {
        let is_cap =
            |rows| self.asked.limit.map_or(COMMON_CAPS.contains(&rows), |limit| rows == limit && rows > 1);
        !self.shown.is_last && self.shown.rows.is_some_and(is_cap)
    }

    /// A quick test that most results fail.
    fn is_suspect(&self) -> bool {
        !self.shown.signs.is_empty()
            || self.shown.total.is_some()
            || self.expected.is_some()
            || self.is_full()
    }

    /// The evidence that stands, given its `series` and which cursors some call has passed on.
    pub fn signs(&self, series: &Series, was_passed: impl Fn(Key) -> bool) -> Vec<Sign> {
        let Self { shown, asked, expected } = *self;
        let mut signs = shown.signs.clone();
        if let Some(rows) = shown.rows.filter(|_| !shown.is_last) {
            let skipped = match asked.position {
                Some(Position::Offset(offset)) => offset,
                Some(Position::Page(page)) => {
                    page.saturating_sub(1).saturating_mul(asked.limit.unwrap_or(rows))
                }
                None => 0,
            };
            match shown.total {
                Some(total) if series.rows.max(skipped.saturating_add(rows)) < total => {
                    signs.push(Sign::BelowTotal { rows: series.rows, total });
                }
                None if self.is_full() && expected.is_none() => {
                    signs.push(if asked.limit.is_some() {
                        Sign::AtLimit(rows)
                    } else {
                        Sign::RoundRows(rows)
                    });
                }
                _ => {}
            }
        }
        if self.is_continued(series, was_passed) {
            signs.retain(|sign| !sign.is_paging());
        }
        let is_counted = shown.rows.is_some();
        let short = expected.filter(|&total| is_counted && series.rows < total);
        signs.extend(short.map(|total| Sign::BelowExpected { rows: series.rows, total }));
        signs
    }

    /// Whether another call fetched what follows, or the same page with a higher limit.
    fn is_continued(&self, series: &Series, was_passed: impl Fn(Key) -> bool) -> bool {
        let Self { shown, asked, .. } = *self;
        let next = series.starts.range(asked.start().max(1).saturating_add(1)..).next();
        // One more, since tools differ on whether offsets start at 0.
        let leaves_no_gap =
            |&next: &u64| shown.next_offset.is_none_or(|offset| next <= offset.saturating_add(1));
        let widest = series.pages.get(&self.page()).map_or(0, |page| page.limit);
        shown.cursor.is_some_and(|cursor| Some(cursor) != asked.cursor && was_passed(cursor))
            || next.is_some_and(leaves_no_gap)
            || asked.limit.is_some_and(|limit| widest > limit)
            // Some APIs give no cursor, and take the id of the last row for one.
            || (shown.cursor.is_none() && series.has_ended)
    }
}

/// The evidence for each result or search result that has some, with the index of its entry.
pub(super) fn signs(outline: &Outline, expected_totals: &BTreeMap<String, u64>) -> Vec<(usize, Vec<Sign>)> {
    let totals: KeyMap<u64> =
        expected_totals.iter().map(|(name, &total)| (Key::of(name.as_bytes()), total)).collect();
    let unasked = Asked::default();
    let mut found = Vec::new();
    let mut calls = KeyMap::default();
    let mut exchanges = Vec::new();
    for (index, item) in outline.items.iter().enumerate() {
        for (call, asked) in item.calls.iter().zip(&item.signals.calls) {
            calls.insert(call.id, (call.tool, asked));
        }
        for (result, shown) in item.results.iter().zip(&item.signals.results) {
            let (tool, asked) = calls.remove(&result.id).unwrap_or((result.id, &unasked));
            let expected = totals.get(&result.id).or(totals.get(&tool)).copied();
            exchanges.push((index, asked.subject.within(tool), Exchange { shown, asked, expected }));
        }
        if !item.signals.passages.is_empty() {
            found.push((index, item.signals.passages.clone()));
        }
    }
    let suspects: Vec<_> = exchanges.iter().filter(|(.., exchange)| exchange.is_suspect()).collect();
    if suspects.is_empty() {
        return found;
    }

    let mut series: KeyMap<Series> =
        suspects.iter().map(|(_, subject, _)| (*subject, Series::default())).collect();
    let cursors = suspects.iter().filter_map(|(.., exchange)| exchange.shown.cursor);
    let mut passed: KeyMap<bool> = cursors.map(|cursor| (cursor, false)).collect();
    for (_, subject, exchange) in &exchanges {
        if let Some(series) = series.get_mut(subject) {
            series.add(exchange);
        }
        for value in &exchange.asked.values {
            if let Some(was_passed) = passed.get_mut(value) {
                *was_passed = true;
            }
        }
    }
    for (index, subject, exchange) in suspects {
        let signs = exchange.signs(&series[subject], |cursor| passed[&cursor]);
        found.extend((!signs.is_empty()).then_some((*index, signs)));
    }
    found.sort_by_key(|(index, _)| *index);
    found
}
