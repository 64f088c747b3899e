//! What statistics need of a report, read from its JSON or from the report itself.

use std::borrow::Cow;
use std::fmt;

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::{
    BeforeAfter, Block, Blocks, ChangeKind, FindingKind, Invalid, InvalidKind, Report, Rung, Status,
};

pub(super) struct Call<'a> {
    pub status: Option<Status>,
    pub model: Option<Cow<'a, str>>,
    pub budget: u64,
    pub requested: u64,
    pub blocks: Blocks<BeforeAfter>,
    pub rungs: Vec<Rung>,
    pub findings: Vec<FindingKind>,
    pub time: Option<&'a str>,
}

impl<'a> Call<'a> {
    pub fn of(report: &'a Report) -> Self {
        Self {
            status: Some(report.status),
            model: report.model.as_deref().map(Cow::Borrowed),
            budget: report.budget,
            requested: report.requested,
            blocks: report.blocks,
            rungs: report.rungs(),
            findings: report.findings.iter().map(|finding| finding.kind).collect(),
            time: None,
        }
    }

    /// `None` for the report of an invalid request, which has no sizes.
    pub fn from_json(json: &'a [u8]) -> Result<Option<Self>, Invalid> {
        let not_a_report = |why: &str| Invalid::shape("", format!("not a report: {why}"));
        let json = simdutf8::basic::from_utf8(json).map_err(|_| syntax("not UTF-8"))?;
        if !json.trim_start().starts_with('{') {
            return Err(not_a_report("expected a JSON object"));
        }
        let line: Line<'_> = serde_json::from_str(json).map_err(|error| match error.is_data() {
            // The parser's own words would quote the value, which may be a message's text.
            true => {
                not_a_report(&format!("the value that ends at column {} has the wrong type", error.column()))
            }
            false if error.is_eof() => syntax("the JSON stops short"),
            false => syntax(&format!("malformed JSON at column {}", error.column())),
        })?;
        if line.status.as_ref().is_some_and(|status| status.0 == "invalid") {
            return Ok(None);
        }
        let changes = line.changes.iter().filter_map(|change| change.kind.known::<ChangeKind>());
        Ok(Some(Self {
            status: line.status.and_then(|status| status.known()),
            model: line.model.map(|model| model.0),
            budget: line.budget.ok_or_else(|| not_a_report("it has no `budget`"))?,
            requested: line.requested.ok_or_else(|| not_a_report("it has no `requested`"))?,
            blocks: line.blocks,
            rungs: changes.map(ChangeKind::rung).collect(),
            findings: line.findings.iter().filter_map(|finding| finding.kind.known()).collect(),
            time: line.time.map(|time| time.get().trim_matches('"')),
        }))
    }
}

fn syntax(why: &str) -> Invalid {
    Invalid::new(InvalidKind::Syntax, "", why)
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Line<'a> {
    status: Option<Name<'a>>,
    model: Option<Name<'a>>,
    time: Option<&'a RawValue>,
    budget: Option<u64>,
    requested: Option<u64>,
    #[serde(deserialize_with = "known_blocks")]
    blocks: Blocks<BeforeAfter>,
    changes: Vec<OfKind<'a>>,
    findings: Vec<OfKind<'a>>,
}

#[derive(Deserialize)]
struct OfKind<'a> {
    #[serde(borrow)]
    kind: Name<'a>,
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl Name<'_> {
    /// `None` for a name that a later version added.
    fn known<T: DeserializeOwned>(&self) -> Option<T> {
        T::deserialize(StrDeserializer::<serde::de::value::Error>::new(&self.0)).ok()
    }
}

fn known_blocks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Blocks<BeforeAfter>, D::Error> {
    struct KnownBlocks;

    impl<'de> Visitor<'de> for KnownBlocks {
        type Value = Blocks<BeforeAfter>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("tokens by block")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut blocks = Blocks::default();
            while let Some((name, size)) = map.next_entry::<Name<'de>, BeforeAfter>()? {
                if let Some(block) = name.known::<Block>() {
                    blocks[block] = size;
                }
            }
            Ok(blocks)
        }
    }

    deserializer.deserialize_map(KnownBlocks)
}
