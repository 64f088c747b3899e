//! What a call asked for: how many rows, from where, and of what.

use super::Name;
use crate::cache::{Footprint, Key};
use crate::json::{Document, Json};

/// A longer value is a file or a program, not a query or a cursor.
const LONGEST: usize = 2048;
/// Paging parameters are at most this deep, as in `{"params": {"page": {"size": 50}}}`.
const DEEPEST: usize = 3;

#[derive(Debug, Default)]
pub(super) struct Asked {
    pub limit: Option<u64>,
    /// The offset, or the number of the page.
    pub position: Option<Position>,
    pub cursor: Option<Key>,
    /// The digest of all other arguments. The pages of one query share it.
    pub subject: Key,
    /// The digests of the values that could be a cursor or a link from an earlier result.
    pub values: Vec<Key>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Position {
    Offset(u64),
    Page(u64),
}

enum Parameter {
    Limit,
    Offset,
    Page,
    Cursor,
    /// SQL, a URL or a command, with parameters of its own.
    Query,
    Other,
}

fn parameter(name: &str) -> Parameter {
    match Name::of(name).bytes() {
        b"limit" | b"perpage" | b"pagesize" | b"pagelen" | b"maxresults" | b"maxitems" | b"maxrows"
        | b"maxkeys" | b"maxrecords" | b"maxcount" | b"rowlimit" | b"headlimit" | b"top" | b"first"
        | b"take" => Parameter::Limit,
        b"offset" | b"skip" | b"start" | b"startindex" | b"startat" | b"startline" => Parameter::Offset,
        b"page" | b"pagenumber" | b"pagenum" | b"pageno" => Parameter::Page,
        b"cursor" | b"after" | b"startingafter" | b"startafter" | b"startcursor" | b"nextcursor"
        | b"pagetoken" | b"nextpagetoken" | b"nexttoken" | b"startingtoken" | b"continuationtoken"
        | b"paginationtoken" | b"skiptoken" | b"marker" | b"exclusivestartkey" => Parameter::Cursor,
        b"sql" | b"query" | b"sqlquery" | b"statement" | b"command" | b"cmd" | b"url" | b"uri"
        | b"endpoint" => Parameter::Query,
        _ => Parameter::Other,
    }
}

impl Asked {
    pub fn of_value(arguments: Json<'_>) -> Self {
        if arguments.is_string() {
            return Self::of_text(&arguments.text());
        }
        let mut asked = Self::default();
        asked.read_members(arguments, 1);
        asked
    }

    pub fn of_text(arguments: &str) -> Self {
        if let Some(document) = Document::parse(arguments) {
            return Self::of_value(document.root());
        }
        let mut asked = Self::default();
        asked.subject = asked.read_query(arguments);
        asked
    }

    /// Where it starts, comparable between the calls of one query. The first page is at 0 or 1.
    pub fn start(&self) -> u64 {
        self.position.map_or(0, |(Position::Offset(start) | Position::Page(start))| start)
    }

    fn read_members(&mut self, object: Json<'_>, depth: usize) {
        for (name, value) in object.members().filter(|(_, value)| !value.is_null()) {
            let kind = parameter(name.raw());
            if value.is_object() && depth < DEEPEST && !matches!(kind, Parameter::Cursor) {
                self.read_members(value, depth + 1);
                continue;
            }
            let text = if value.raw().len() > LONGEST { value.raw().into() } else { value.text_or_raw() };
            // Free text about the call differs between the pages of one query.
            if self.take(&kind, &text) || name.raw() == "\"description\"" {
                continue;
            }
            let digest = match kind {
                Parameter::Query => self.read_query(&text),
                _ => Key::of(text.as_bytes()),
            };
            if value.is_string() && text.len() <= LONGEST && !text.contains(' ') {
                self.values.push(Key::of(text.as_bytes()));
            }
            // `within` adds, so the order of the members does not matter.
            self.subject = self.subject.within(Key::of_value(&(name.raw(), digest)));
        }
    }

    /// Takes `LIMIT 10`, `per_page=10`, `--limit 10` and the like, and digests the other words.
    fn read_query(&mut self, query: &str) -> Key {
        if query.len() > LONGEST {
            return Key::of(query.as_bytes());
        }
        let links = query.split([' ', '"', '\'', '\n']).filter(|word| word.starts_with("http"));
        self.values.extend(links.map(|link| Key::of(link.as_bytes())));
        let is_separator = |c: char| c.is_ascii_whitespace() || "=&?:;,()\"'".contains(c);
        let mut words = query.split(is_separator).filter(|word| !word.is_empty()).peekable();
        let mut others = Vec::with_capacity(query.len());
        while let Some(word) = words.next() {
            if words.peek().is_some_and(|value| self.take(&parameter(word), value)) {
                words.next();
            } else {
                others.extend(word.bytes().chain(*b" "));
            }
        }
        Key::of(&others)
    }

    /// Whether this is a paging parameter with a value that it can have.
    fn take(&mut self, parameter: &Parameter, value: &str) -> bool {
        match (parameter, value.parse()) {
            (Parameter::Limit, Ok(limit)) => self.limit = Some(limit),
            (Parameter::Offset, Ok(offset)) => self.position = Some(Position::Offset(offset)),
            (Parameter::Page, Ok(page)) => self.position = Some(Position::Page(page)),
            (Parameter::Cursor, _) if value.is_empty() => {}
            (Parameter::Cursor, _) => {
                self.cursor = Some(Key::of(value.as_bytes()));
                self.values.extend(self.cursor);
            }
            _ => return false,
        }
        true
    }
}

impl Footprint for Asked {
    fn footprint(&self) -> usize {
        self.values.capacity() * size_of::<Key>()
    }
}
