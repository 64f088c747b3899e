//! The members around the rows of a JSON output: flags, cursors, links and totals.
//!
//! The rows themselves are only counted. A `next` or `truncated` in one of them is data.

use super::shown::{DEEPEST, Shown};
use super::{Name, Sign, notice};
use crate::cache::Key;
use crate::json::Json;

/// A wrapper has few members. An object with more is a table of data.
const MOST_MEMBERS: usize = 48;

pub(super) fn read(shown: &mut Shown, value: Json<'_>, depth: usize) {
    let mut envelope = Envelope::default();
    envelope.read(shown, value, depth, false);
    let Envelope { rows, total, bare_total, page, pages, listed_pages, offset, is_paged, is_listing } =
        envelope;
    if let Some(rows) = rows {
        shown.add_rows(rows);
        // Beside a list, `total` is as often a sum of money.
        let total = total.or(bare_total.filter(|_| is_paged || is_listing));
        shown.is_last |= total.is_some_and(|total| rows.saturating_add(offset) >= total);
        shown.total = shown.total.or(total);
    }
    match page.or(listed_pages).zip(pages) {
        Some((last, of)) if last < of && !shown.is_last => shown.add(Sign::Pages { last, of }),
        Some(_) => shown.is_last = true,
        None => {}
    }
    // Some APIs give a cursor on the last page too.
    if shown.is_last {
        shown.signs.retain(|sign| *sign != Sign::NextPage);
    }
}

#[derive(Default)]
struct Envelope {
    rows: Option<u64>,
    total: Option<u64>,
    /// A member called only `total` or `count`.
    bare_total: Option<u64>,
    page: Option<u64>,
    pages: Option<u64>,
    listed_pages: Option<u64>,
    offset: u64,
    /// Whether it has a member that only a paged reply has.
    is_paged: bool,
    /// Whether its rows have a name that search results have.
    is_listing: bool,
}

impl Envelope {
    fn read(&mut self, shown: &mut Shown, value: Json<'_>, depth: usize, in_paging: bool) {
        if value.is_array() {
            return self.read_list(shown, value, depth);
        }
        if depth >= DEEPEST || value.members().nth(MOST_MEMBERS).is_some() {
            return;
        }
        for (name, member) in value.members() {
            let name = Name::of(name.raw());
            if self.read_paging(shown, name.bytes(), member, in_paging) {
                continue;
            }
            if member.is_string() {
                read_string(shown, name.bytes(), member, depth);
                continue;
            }
            if member.is_array() {
                self.note_list(name.bytes(), member, value);
            }
            let is_paging =
                matches!(name.bytes(), b"paging" | b"pagination" | b"links" | b"meta" | b"cursors");
            // These list what is wrong with a reply or how to read it, and are not its rows.
            if !matches!(name.bytes(), b"errors" | b"warnings" | b"columns" | b"fields" | b"headers") {
                self.read(shown, member, depth + 1, in_paging || is_paging);
            }
        }
    }

    fn note_list(&mut self, name: &[u8], list: Json<'_>, owner: Json<'_>) {
        match name {
            b"pages" => self.listed_pages = Some(list.elements().count() as u64),
            b"results" | b"hits" | b"records" | b"rows" | b"matches" | b"issues" | b"entries" | b"data" => {
                self.is_listing = true;
            }
            // Rows with no price in them cannot add up to the total.
            _ if owner.has("total") => {
                let has_figure = |row: Json<'_>| {
                    row.members().any(|(name, value)| value.kind() == "a number" && name.raw() != "\"id\"")
                };
                let first = list.elements().next();
                self.is_listing |= owner.members().count() == 2
                    && first.is_some_and(|row| row.is_object() && !has_figure(row));
            }
            _ => {}
        }
    }

    fn read_list(&mut self, shown: &mut Shown, list: Json<'_>, depth: usize) {
        let is_part = |part: Json<'_>| part.get("type").raw() == "\"text\"" && part.get("text").is_string();
        if list.elements().next().is_some_and(is_part) {
            list.elements().for_each(|part| shown.read_text(&part.get("text").text(), depth + 1));
        } else {
            self.rows = self.rows.max(Some(list.elements().count() as u64));
        }
    }

    /// Whether this member is about paging.
    fn read_paging(&mut self, shown: &mut Shown, name: &[u8], value: Json<'_>, in_paging: bool) -> bool {
        let number = || value.as_u64().or_else(|| value.text().parse().ok());
        let mut flag = |name, says_more| {
            if value.is_true() {
                shown.add(Sign::Flag(name));
            }
            shown.is_last |= says_more && value.raw() == "false";
        };
        match name {
            b"hasmore" | b"hasnext" | b"hasnextpage" | b"hasmoreresults" | b"moreresults"
            | b"moreavailable" => flag("has_more", true),
            b"truncated" | b"istruncated" | b"wastruncated" | b"outputtruncated" => flag("truncated", false),
            b"incompleteresults" | b"incompletesearch" => flag("incomplete_results", false),
            b"islast" | b"islastpage" if value.raw() == "false" => shown.add(Sign::MoreFollows),
            b"nextcursor"
            | b"nextpagetoken"
            | b"nexttoken"
            | b"nextpage"
            | b"nextpageurl"
            | b"nexturl"
            | b"nextlink"
            | b"odatanextlink"
            | b"nextmarker"
            | b"nextoffset"
            | b"continuationtoken"
            | b"nextcontinuationtoken"
            | b"nextrecordsurl"
            | b"nextpageuri"
            | b"lastevaluatedkey" => {
                self.read_next(shown, value);
            }
            b"next" if in_paging || value.is_null() || is_link(&value.text()) => self.read_next(shown, value),
            b"endcursor" => shown.cursor = Some(Key::of(value.text().as_bytes())),
            b"totalcount" | b"totalresults" | b"totalitems" | b"totalrows" | b"totalrecords"
            | b"totalhits" | b"totalelements" | b"totalmatches" | b"numfound" | b"odatacount" => {
                self.total = number();
            }
            b"total" | b"count" if !value.is_array() => {
                self.bare_total = self.bare_total.max(number().or(value.get("value").as_u64()));
                self.is_paged |= in_paging;
            }
            b"page" | b"currentpage" | b"pagenumber" if number().is_some() => {
                (self.page, self.is_paged) = (number(), true);
            }
            b"totalpages" | b"pagecount" | b"numpages" | b"lastpage" | b"pages" if number().is_some() => {
                self.pages = number();
            }
            b"offset" | b"startat" | b"skip" if number().is_some() => {
                (self.offset, self.is_paged) = (number().unwrap_or(0), true);
            }
            b"limit" | b"perpage" | b"pagesize" | b"maxresults" => self.is_paged = true,
            _ => return false,
        }
        true
    }

    fn read_next(&mut self, shown: &mut Shown, value: Json<'_>) {
        self.is_paged = true;
        let next = value.get("href").or(value.get("after")).or(value).text_or_raw();
        if matches!(&*next, "" | "false" | "0" | "-1" | "{}") {
            shown.is_last = true;
        } else {
            shown.add(Sign::NextPage);
            shown.cursor = Some(Key::of(next.as_bytes()));
        }
    }
}

fn is_link(text: &str) -> bool {
    (text.starts_with("http") || text.starts_with('/')) && text.contains('?')
}

fn read_string(shown: &mut Shown, name: &[u8], value: Json<'_>, depth: usize) {
    match name {
        b"text" | b"content" | b"output" | b"stdout" | b"result" | b"results" | b"response" | b"body"
        | b"data" => shown.read_text(&value.text(), depth + 1),
        b"error" | b"warning" | b"note" | b"notice" | b"hint" | b"message" | b"stderr" | b"link" => {
            notice::read(shown, &value.text());
        }
        _ => {}
    }
}
