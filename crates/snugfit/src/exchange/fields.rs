//! The few top-level fields that an exchange reads or writes.

use crate::Invalid;
use crate::json::{Body, Document, Json, Splice};

/// The beta that the `block_binding` setting needs.
pub(super) const BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";

#[derive(Default)]
pub(super) struct Fields {
    pub model: Option<String>,
    pub has_options: bool,
    /// The field in which the request asks the provider to manage its context.
    pub managed_by: Option<&'static str>,
    /// Whether the `block_binding` setting can be added.
    pub takes_binding: bool,
}

impl Fields {
    pub fn of(body: &Body<'_>) -> Self {
        let asks_for_management = |name: &&str| {
            read(body, name, |value| match *name {
                "truncation" => value.text() == "auto",
                "transforms" | "plugins" => {
                    ["middle-out", "context-compression"].iter().any(|way| value.raw().contains(way))
                }
                // Clearing thinking alone does not bound a history.
                "context_management" => {
                    ["compact", "clear_tool_uses"].iter().any(|way| value.raw().contains(way))
                }
                _ => !value.is_null(),
            })
        };
        let is_thinking = |thinking: Json<'_>| {
            matches!(&*thinking.get("type").text(), "adaptive" | "enabled") && !thinking.has("block_binding")
        };
        // Clouds take their betas elsewhere, and state the version in the body.
        let is_first_party = read(body, "anthropic_version", |version| version.is_null());
        Self {
            model: read(body, "model", |model| model.is_string().then(|| model.text().into_owned())),
            has_options: body.options.is_some(),
            managed_by: ["context_management", "compaction", "truncation", "transforms", "plugins"]
                .into_iter()
                .find(asks_for_management),
            takes_binding: is_first_party && read(body, "thinking", is_thinking),
        }
    }
}

fn value<'a>(body: &Body<'a>, name: &str) -> Option<&'a str> {
    body.fields.iter().rfind(|field| field.name == name).map(|field| field.value)
}

fn read<T>(body: &Body<'_>, name: &str, read: impl FnOnce(Json<'_>) -> T) -> T {
    let document = value(body, name).and_then(|value| Document::index(value, 1).ok());
    read(document.as_ref().map(Document::root).unwrap_or_default())
}

/// `body`, asking the provider to drop thinking that no longer matches its prefix.
pub(super) fn with_drop_block(body: &str) -> Result<String, Invalid> {
    let body = Body::split(body.as_bytes())?;
    let mut splice = Splice::new(body.text);
    if let Some(thinking) = value(&body, "thinking") {
        splice.append(thinking, r#""block_binding":{"prefix_mismatch_behavior":"drop_block"}"#);
    }
    Ok(splice.finish().into_owned())
}
