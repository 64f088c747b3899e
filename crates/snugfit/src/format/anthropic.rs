//! Anthropic Messages.

use super::Wire;
use super::scanned::{
    self, Call, Kind, MediaKind, Message, Part, Preamble, Reach, Reasoning, ResponseSchema, Source, Thinking,
    Tool, ToolChoice, ToolResult, given, list, parts,
};
use crate::Invalid;
use crate::json::{Json, Splice};
use crate::model::Retention;

pub(super) struct Anthropic;

impl Wire for Anthropic {
    fn preamble<'a>(&self, request: Json<'a>) -> Result<Preamble<'a>, Invalid> {
        let format = request.get("output_config").get("format").or(request.get("output_format"));
        let choice = request.get("tool_choice");
        let mut edits = request.get("context_management").get("edits").elements();
        // This can keep more turns' thinking than the model would.
        let keeps_thinking =
            edits.any(|edit| edit.get("type").text().starts_with("clear_thinking") && edit.has("keep"));
        Ok(Preamble {
            instructions: parts(request, "system", block)?,
            instructions_field: "system",
            tools: list(request, "tools")?.map(tool).collect(),
            tool_choice: ToolChoice::new(choice.get("type"), choice.get("name")),
            serial_calls: choice.get("disable_parallel_tool_use").is_true(),
            response_schema: ResponseSchema::within(format),
            thinking: Thinking::new(request.get("thinking").get("type")),
            retention: keeps_thinking.then_some(Retention::Always),
            task_budget: request.get("output_config").has("task_budget"),
            max_output: request.get("max_tokens").as_u64(),
            elsewhere: given(request, &["mcp_servers", "thread"]),
            ..Preamble::default()
        })
    }

    fn message<'a>(&self, entry: Json<'a>) -> Result<Message<'a>, Invalid> {
        let role = scanned::role(entry)?;
        let mut parts = parts(entry, "content", block)?;
        parts.extend(entry.get("output_config").present().map(|setting| Part::new(setting, Kind::state())));
        Ok(Message::new(role, entry.get("content"), parts))
    }

    fn reach(&self, entry: Json<'_>) -> Reach {
        // A block without content is a compaction that failed. A signed one replaces nothing, as it
        // has to come first.
        let compacts = |block: Json<'_>| {
            block.get("type").text() == "compaction" && block.has("content") && !block.has("signature")
        };
        match &*entry.get("role").text() {
            "system" if entry.get("clear_at").text() == "next_user_message" => Reach::Reminder,
            "assistant" if entry.get("content").elements().any(compacts) => Reach::Compaction,
            _ => Reach::Lasting,
        }
    }

    fn is_citable(&self, part: Json<'_>) -> bool {
        let kind = part.get("type").text();
        matches!(&*kind, "document" | "search_result" | "web_search_tool_result" | "web_fetch_tool_result")
    }

    fn without_citations(&self, part: Json<'_>) -> Option<String> {
        part.get("citations").elements().next()?;
        let mut splice = Splice::new(part.raw());
        splice.remove(part.member_raw("citations")?);
        Some(splice.finish().into_owned())
    }

    /// Search results must also agree on whether they can be cited.
    fn part_like(&self, part: Json<'_>, text: &str, cache_marker: Option<&str>) -> Option<String> {
        const START: &str = r#""type":"search_result","source":"snugfit","title":"snugfit""#;
        (part.get("type").text() == "search_result").then(|| {
            let content = self.text_part(text, None);
            let rest = [part.member_raw("citations"), cache_marker].into_iter().flatten();
            let rest: String = rest.flat_map(|member| [",", member]).collect();
            format!(r#"{{{START},"content":[{content}]{rest}}}"#)
        })
    }

    /// Clients switch between a string and one block to move their cache marker. Separate blocks
    /// give both the same prefix.
    fn joins_text(&self) -> bool {
        false
    }
}

fn tool(node: Json<'_>) -> Tool<'_> {
    match &*node.get("type").text() {
        "" | "custom" => {
            Tool { examples: node.get("input_examples"), ..Tool::function(node, node.get("input_schema")) }
        }
        _ => Tool::built_in(node, node.get("type")),
    }
}

pub(super) fn block(block: Json<'_>) -> Result<Kind<'_>, Invalid> {
    let call = |outlasts_step| {
        let (id, name, arguments) = (block.get("id"), block.get("name"), block.get("input"));
        Kind::Call(Call { id, name, arguments, outlasts_step })
    };
    let reasoning = |text, hidden| Kind::Reasoning(Reasoning { text, hidden, removable: true });
    Ok(match &*block.get("type").text() {
        "text" => Kind::text(block, "text")?,
        "image" => Kind::media(MediaKind::Image, source(block.get("source"))),
        "document" => Kind::media(MediaKind::Document, source(block.get("source"))),
        "search_result" => Kind::Passage,
        "tool_use" => call(false),
        "server_tool_use" | "mcp_tool_use" => call(true),
        "tool_result" => Kind::Result(ToolResult {
            id: block.get("tool_use_id"),
            parts: parts(block, "content", self::block)?,
            running: block.get("status").text() == "running",
            // The result of opening, closing, listing or switching tabs may hold nothing else.
            sealed: block.get("content").elements().map(|part| part.get("type").text()).eq(["browser_state"]),
            failed: block.get("is_error").is_true() || block.get("status").text() == "failed",
        }),
        "thinking" => reasoning(block.get("thinking"), block.get("signature")),
        "redacted_thinking" => reasoning(Json::default(), block.get("data")),
        "tool_addition" => match block.get("tool").get("definition").present() {
            Some(definition) => Kind::Tools(vec![tool(definition)]),
            None => Kind::State { loads: Vec::from_iter(block.get("tool").get("name").present()) },
        },
        "tool_reference" => Kind::State { loads: vec![block.get("tool_name")] },
        "compaction" | "mcp_tool_listing" | "tool_removal" => Kind::state(),
        kind if kind.ends_with("_tool_result") => {
            let found = block.get("content").get("tool_references").elements();
            let loads = found.map(|reference| reference.get("tool_name")).collect();
            let content =
                if kind == "tool_search_tool_result" { Kind::State { loads } } else { Kind::Unknown };
            let parts = vec![Part::new(block.get("content"), content)];
            Kind::Result(ToolResult {
                id: block.get("tool_use_id"),
                parts,
                running: false,
                sealed: true,
                failed: false,
            })
        }
        _ => Kind::Unknown,
    })
}

fn source(source: Json<'_>) -> Source<'_> {
    match &*source.get("type").text() {
        "base64" => Source::of_data(source.get("data")),
        "text" | "content" => Source::Text(source.get("data").or(source.get("content"))),
        _ => Source::Elsewhere,
    }
}
