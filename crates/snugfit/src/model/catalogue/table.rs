//! The embedded table, searched where it lies, so that nothing is parsed at start-up.

use super::{Host, Limits};

/// Written by `scripts/catalogue.py`. Each line has a key, a host (`*` for any), the window, the input
/// cap, the output limit and the source, and the lines are sorted.
const TABLE: &str = include_str!("models.tsv");

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub key: &'static str,
    /// `None` on the line that applies to every host without its own.
    pub host: Option<&'static str>,
    pub limits: Limits,
    pub source: &'static str,
}

impl Entry {
    fn parse(line: &'static str) -> Option<Self> {
        let mut fields = line.split('\t');
        let (key, host) = (fields.next()?, fields.next().filter(|host| *host != "*"));
        let mut figure = || fields.next()?.parse().ok();
        let limits = Limits { window: figure(), input_cap: figure(), output_limit: figure() };
        Some(Self { key, host, limits, source: fields.next()? })
    }
}

pub(super) fn entries() -> impl Iterator<Item = Entry> {
    TABLE.lines().filter_map(Entry::parse)
}

/// The host's own entry for this key, or else the one for any host.
pub(super) fn find(key: &str, host: Host) -> Option<Entry> {
    let lines = TABLE[first_line_from(key)..].lines();
    let entries = lines.filter_map(Entry::parse).take_while(|entry| entry.key == key);
    entries.filter(|entry| entry.host.is_none() || entry.host == host.name()).last()
}

/// Where the first line starts that does not sort before `key`.
fn first_line_from(key: &str) -> usize {
    let (mut low, mut high) = (0, TABLE.len());
    while low < high {
        let start = TABLE[..low.midpoint(high)].rfind('\n').map_or(0, |at| at + 1);
        let line = TABLE[start..].split_inclusive('\n').next().unwrap_or_default();
        if line < key {
            low = start + line.len();
        } else {
            high = start;
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::super::Name;
    use super::*;

    #[test]
    fn every_line_is_reached_by_its_name() {
        assert!(TABLE.is_ascii() && TABLE.lines().is_sorted());
        assert_eq!(entries().count(), TABLE.lines().count());
        for entry in entries() {
            let name = Name::parse(&format!("{}/{}", entry.host.unwrap_or("anyone"), entry.key));
            let found = find(&name.key(), name.host).unwrap_or_else(|| panic!("{entry:?} is lost"));
            assert_eq!((found.key, found.host), (entry.key, entry.host));
            assert!(entry.limits.window > entry.limits.input_cap, "{entry:?}");
        }
    }
}
