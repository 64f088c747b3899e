//! Labels for models. Each is the operator's word or the catalogue's, and never a client's.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use snugfit::{ModelInfo, resolve_model};

use super::bounded;
use crate::Upstream;

pub(super) const OTHER: &str = "other";
/// The catalogue has thousands of entries, and a client could name each in turn.
const MOST_ENTRIES: usize = 64;

/// The labels of one upstream's models.
#[derive(Default)]
pub(super) struct Names {
    /// Several prefixes may lead to one URL.
    pub upstreams: Vec<Upstream>,
    entries: Mutex<HashSet<String>>,
}

impl Names {
    pub fn label(&self, model: &str) -> String {
        let model = bounded(model);
        let tables = || self.upstreams.iter().flat_map(|upstream| &upstream.models).map(|(name, _)| name);
        if tables().any(|name| name == model) {
            return model.into();
        }
        let mut catalogued = None;
        for upstream in &self.upstreams {
            let ModelInfo { overridden_by, entry, .. } = resolve_model(model, &upstream.options);
            if let Some(name) = overridden_by {
                return name;
            }
            catalogued = entry;
        }
        let matches = |name: &&String| name.strip_suffix('*').is_some_and(|start| model.starts_with(start));
        catalogued
            .filter(|entry| self.admits(entry))
            .or_else(|| tables().filter(matches).max_by_key(|name| name.len()).cloned())
            .unwrap_or_else(|| OTHER.into())
    }

    fn admits(&self, entry: &str) -> bool {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        entries.contains(entry) || (entries.len() < MOST_ENTRIES && entries.insert(entry.into()))
    }
}

#[cfg(test)]
mod tests {
    use snugfit::Options;

    use super::*;

    #[test]
    fn labels_are_bounded_and_configured_names_always_have_theirs() {
        let mut upstream = Upstream::new("http://127.0.0.1:1", Options::default()).unwrap();
        upstream.models = ["mine", "team-*"].map(|name| (name.into(), Options::default())).into();
        let names = Names { upstreams: vec![upstream], ..Names::default() };
        assert_eq!(names.label("gpt-4o"), "gpt-4o");
        assert!(!names.label("ft:gpt-4o:acme:secret:1").contains("acme"));
        assert_eq!(names.label(&"世".repeat(1000)), OTHER);

        let admitted = (0..1000).filter(|entry| names.admits(&entry.to_string())).count();
        assert!(admitted < MOST_ENTRIES);
        let labels = ["gpt-4o", "gpt-5", "mine", "team-7"].map(|model| names.label(model));
        assert_eq!(labels, ["gpt-4o", OTHER, "mine", "team-*"]);
    }
}
