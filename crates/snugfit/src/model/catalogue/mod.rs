//! From a model's name to its limits: the caller's overrides first, then the embedded table.

mod info;
mod name;
mod table;

use std::collections::BTreeMap;

pub use self::info::{ModelInfo, known_models, resolve_model};
pub(crate) use self::name::{Host, Name};
use super::Model;

/// The caller's own facts about a model. What is left out comes from the catalogue.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with like, window, input_cap or output_limit")]
pub struct ModelOverride {
    /// Another model, whose limits and way of counting this one has.
    pub like: Option<String>,
    /// The context window.
    pub window: Option<u64>,
    /// The most input tokens, where that is less than the window.
    pub input_cap: Option<u64>,
    /// The most tokens in a reply.
    pub output_limit: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Limits {
    pub window: Option<u64>,
    pub input_cap: Option<u64>,
    pub output_limit: Option<u64>,
}

impl Limits {
    /// These limits in another window. One larger than the known window voids the cap that went with it.
    pub fn with_window(self, window: u64) -> Self {
        let input_cap = self.input_cap.filter(|_| self.window.is_none_or(|known| window <= known));
        Self { window: Some(window), input_cap, ..self }
    }
}

/// All that follows from a model's name.
#[derive(Clone, Debug)]
pub(crate) struct Resolved {
    pub model: Model,
    pub host: Host,
    pub limits: Limits,
    pub entry: Option<table::Entry>,
    pub overridden_by: Option<String>,
}

impl Resolved {
    /// `host` is for when more is known of the host than the name says.
    pub fn new(written: &str, host: Option<Host>, overrides: &BTreeMap<String, ModelOverride>) -> Self {
        let mut name = Name::parse(written);
        name.host = host.unwrap_or(name.host);
        let Some((matched, own)) = find_override(written, &name, overrides) else {
            return Self::in_catalogue(&name);
        };
        let like = own.like.as_deref().map(Name::parse).map(|like| match (name.host, like.host) {
            (Host::Local, _) | (_, Host::Unnamed) => Name { host: name.host, ..like },
            _ => like,
        });
        let base = Self::in_catalogue(like.as_ref().unwrap_or(&name));
        let limits = own.window.map_or(base.limits, |window| base.limits.with_window(window));
        Self {
            limits: Limits {
                window: limits.window,
                input_cap: own.input_cap.or(limits.input_cap),
                output_limit: own.output_limit.or(limits.output_limit),
            },
            overridden_by: Some(matched.clone()),
            ..base
        }
    }

    fn in_catalogue(name: &Name) -> Self {
        // What a model was trained for says nothing of what a local server gives it.
        let keys = if name.host == Host::Local { Vec::new() } else { name.keys() };
        let entry = keys.iter().find_map(|key| table::find(key, name.host));
        Self {
            model: Model::identify(&name.id),
            host: name.host,
            limits: entry.map(|entry| entry.limits).unwrap_or_default(),
            entry,
            overridden_by: None,
        }
    }
}

/// The override under this very name, or else under another name of the model. One that names a host
/// applies only there, and one for a fine-tune only to that fine-tune.
fn find_override<'a>(
    written: &str,
    name: &Name,
    overrides: &'a BTreeMap<String, ModelOverride>,
) -> Option<(&'a String, &'a ModelOverride)> {
    let under = |key: &String, host: Host| {
        overrides.iter().find(|(other, _)| {
            let other = Name::parse(other);
            other.host == host && !other.is_fine_tune && other.key() == *key
        })
    };
    let exact = overrides.iter().find(|(other, _)| other.eq_ignore_ascii_case(written.trim()));
    exact.or_else(|| {
        name.keys().iter().find_map(|key| under(key, name.host).or_else(|| under(key, Host::Unnamed)))
    })
}
