//! Caps one tool result. Its texts share one budget, and `structuredContent` has another, because
//! a host shows the model one or the other.

use snugfit::incomplete_input;
use snugfit::output::OutputBudget;

use super::pager::Pager;
use super::protocol::text_block;
use super::raw::{Edits, Members, Raw, array, quote};
use super::structured::{self, Declared};
use super::trim::fair_share;

/// A tool's result. Each level of it is read once, since reading one scans all that is inside.
pub(super) struct ToolResult<'a> {
    bytes: usize,
    members: Members<'a>,
    blocks: Vec<Raw<'a>>,
    /// By block.
    texts: Vec<Option<Text<'a>>>,
}

/// A finished result that may be over its budget.
pub(super) struct Output<'a> {
    result: ToolResult<'a>,
    /// `structuredContent` and its tokens, if they are too many.
    oversized: Option<(Raw<'a>, u64)>,
}

/// The text of a `text` block or an embedded resource.
struct Text<'a> {
    raw: Raw<'a>,
    text: String,
    uri: Option<String>,
}

impl<'a> ToolResult<'a> {
    pub fn read(result: Raw<'a>) -> Self {
        let members = result.members();
        let blocks = members.get("content").and_then(Raw::elements).unwrap_or_default();
        let texts = blocks.iter().copied().map(Text::of).collect();
        Self { bytes: result.json().len(), members, blocks, texts }
    }

    /// The signs that it was cut before it got here. A host may show either of its two forms.
    pub fn signs_of_a_cut(&self, arguments: Option<&str>) -> Vec<String> {
        let texts = self.texts.iter().flatten().map(|text| text.text.as_str());
        let texts = texts.chain(self.members.present("structuredContent").map(Raw::json));
        // Each is read alone, since the lines of several blocks are not one table's rows.
        let mut signs = texts.map(|text| incomplete_input(text, arguments, None));
        signs.find(|signs| !signs.is_empty()).unwrap_or_default()
    }
}

impl<'a> Output<'a> {
    pub fn of(result: ToolResult<'a>, pager: &Pager) -> Option<Self> {
        // No count gives eight tokens to a byte, so a small result passes without loading a vocabulary.
        if result.bytes as u64 * 8 <= pager.budget() {
            return None;
        }
        let members = &result.members;
        if members.text("resultType").is_some_and(|kind| kind != "complete") {
            return None;
        }
        let structured = members.get("structuredContent").map(|value| (value, pager.count(value.json())));
        Some(Self { result, oversized: structured.filter(|(_, tokens)| *tokens > pager.budget()) })
    }

    pub fn needs_schema(&self) -> bool {
        self.oversized.is_some()
    }

    /// The capped result, unless it fits as it is.
    pub fn cap(&self, schema: Declared, pager: &Pager) -> Option<String> {
        let structured =
            self.oversized.map(|(value, tokens)| structured::shorten(value, tokens, schema, pager));
        let notice = structured.as_ref().map(|shortened| shortened.notice.as_str());
        let budget = pager.budget().saturating_sub(notice.map_or(0, |notice| pager.count(notice)));
        let ToolResult { members, blocks, texts, .. } = &self.result;
        let capped = cap_blocks(blocks, texts, budget, pager);
        if capped.is_none() && structured.is_none() {
            return None;
        }
        let mut content =
            capped.unwrap_or_else(|| blocks.iter().map(|block| block.json().to_owned()).collect());
        content.extend(notice.map(|notice| text_block(notice).to_string()));

        let mut changes = vec![("content", Some(array(&content)))];
        if let Some(shortened) = structured {
            // Only an error may lack the structured content that a schema promises.
            changes.extend(shortened.json.is_none().then(|| ("isError", Some("true".to_owned()))));
            changes.push(("structuredContent", shortened.json));
        }
        let is_changed = |key: Raw| changes.iter().any(|(name, _)| key.text().as_deref() == Some(name));
        let kept = members.0.iter().filter(|(key, _)| !is_changed(*key));
        let kept = kept.map(|(key, value)| format!("{}:{}", key.json(), value.json()));
        let changed =
            changes.iter().filter_map(|(name, json)| Some(format!(r#""{name}":{}"#, json.as_ref()?)));
        Some(format!("{{{}}}", changed.chain(kept).collect::<Vec<_>>().join(",")))
    }
}

impl<'a> Text<'a> {
    fn of(block: Raw<'a>) -> Option<Self> {
        let block = block.members();
        let holder = match block.text("type")?.as_str() {
            "text" => block,
            "resource" => block.object("resource"),
            _ => return None,
        };
        let raw = holder.get("text")?;
        Some(Self { raw, text: raw.text()?, uri: holder.text("uri") })
    }
}

/// The blocks with their texts cut to `budget` in all, unless they fit.
fn cap_blocks(blocks: &[Raw], texts: &[Option<Text>], budget: u64, pager: &Pager) -> Option<Vec<String>> {
    let counted: Vec<_> =
        texts.iter().map(|text| text.as_ref().map(|text| (text, pager.count(&text.text)))).collect();
    let share = fair_share(counted.iter().flatten().map(|&(_, tokens)| tokens), budget)?;
    if share < OutputBudget::LEAST_TOKENS {
        return Some(join_texts(blocks, texts, budget, pager));
    }
    let cap = |(block, text): (&Raw, Option<(&Text, u64)>)| {
        let mut edits = Edits::new(block.json());
        if let Some((text, _)) = text.filter(|&(_, tokens)| tokens > share) {
            edits.replace(text.raw, quote(&pager.cap(&text.text, share)));
        }
        edits.apply().unwrap_or_else(|| block.json().to_owned())
    };
    Some(blocks.iter().zip(counted).map(cap).collect())
}

/// Makes one block, with one handle, of texts too many to cut singly. It stands where the first did.
fn join_texts(blocks: &[Raw], texts: &[Option<Text>], budget: u64, pager: &Pager) -> Vec<String> {
    let lines = texts.iter().flatten().flat_map(|text| text.uri.iter().chain([&text.text]));
    let joined = lines.map(String::as_str).collect::<Vec<_>>().join("\n");
    let mut joined = Some(text_block(&pager.cap(&joined, budget)).to_string());
    let keep = |(block, text): (&Raw, &Option<Text>)| match text {
        Some(_) => joined.take(),
        None => Some(block.json().to_owned()),
    };
    blocks.iter().zip(texts).filter_map(keep).collect()
}
