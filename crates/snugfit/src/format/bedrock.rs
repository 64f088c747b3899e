//! Amazon Bedrock's Converse. A block is an object with one member, which names its kind.

use super::scanned::{
    self, Call, Kind, MediaKind, Message, Preamble, Reasoning, ResponseSchema, Role, Source, Thinking, Tool,
    ToolChoice, ToolResult, given, list, parts,
};
use super::{Wire, bare_text_part};
use crate::Invalid;
use crate::json::Json;

pub(super) struct BedrockConverse;

impl Wire for BedrockConverse {
    fn preamble<'a>(&self, request: Json<'a>) -> Result<Preamble<'a>, Invalid> {
        let tools = list(request.get("toolConfig"), "tools").map_err(|error| error.within("toolConfig"))?;
        let tools = tools.filter(|tool| !tool.has("cachePoint"));
        let choice = request.get("toolConfig").get("toolChoice").members().next().unwrap_or_default();
        let format = request.get("outputConfig").get("textFormat").get("structure").get("jsonSchema");
        let native = request.get("additionalModelRequestFields");
        let thinking =
            native.get("thinking").or(native.get("reasoning_config")).or(native.get("reasoningConfig"));
        Ok(Preamble {
            instructions: parts(request, "system", block)?,
            instructions_field: "system",
            tools: tools.map(tool).collect(),
            tool_choice: ToolChoice::new(choice.0, choice.1.get("name")),
            response_schema: ResponseSchema::within(format),
            thinking: Thinking::new(thinking.get("type")),
            task_budget: native.get("output_config").has("task_budget"),
            max_output: request.get("inferenceConfig").get("maxTokens").as_u64(),
            // `input` is a call to the counting endpoint that wraps a model's own body in base64.
            elsewhere: given(request, &["promptVariables", "input"]),
            ..Preamble::default()
        })
    }

    fn message<'a>(&self, entry: Json<'a>) -> Result<Message<'a>, Invalid> {
        let role = scanned::role(entry)?;
        let mut parts = parts(entry, "content", block)?;
        for part in &mut parts {
            match &mut part.kind {
                Kind::CacheBoundary => part.cache_marker = Some(part.node.raw()),
                // A result in the model's own message is of a tool that the provider ran.
                Kind::Result(result) => result.sealed = role == Role::Assistant,
                _ => {}
            }
        }
        Ok(Message::new(role, entry.get("content"), parts))
    }

    fn is_citable(&self, part: Json<'_>) -> bool {
        part.has("document") || part.has("searchResult")
    }

    fn without_citations(&self, part: Json<'_>) -> Option<String> {
        let texts: Vec<&str> =
            part.get("citationsContent").get("content").elements().map(Json::raw).collect();
        (!texts.is_empty()).then(|| texts.join(","))
    }

    fn part_like(&self, part: Json<'_>, text: &str, _: Option<&str>) -> Option<String> {
        let citations = part.get("searchResult").present()?.member_raw("citations");
        let rest = citations.map(|member| format!(",{member}")).unwrap_or_default();
        let content = bare_text_part(text);
        Some(format!(
            r#"{{"searchResult":{{"source":"snugfit","title":"snugfit","content":[{content}]{rest}}}}}"#
        ))
    }

    fn text_part(&self, text: &str, cache_marker: Option<&str>) -> String {
        let boundary = cache_marker.filter(|marker| marker.starts_with('{'));
        [bare_text_part(text).as_str()].into_iter().chain(boundary).collect::<Vec<_>>().join(",")
    }

    fn user_message(&self, text: &str) -> String {
        format!(r#"{{"role":"user","content":[{}]}}"#, bare_text_part(text))
    }

    fn joins_text(&self) -> bool {
        false
    }
}

fn tool(node: Json<'_>) -> Tool<'_> {
    match node.get("toolSpec").present() {
        Some(spec) => Tool::function(spec, spec.get("inputSchema").get("json")),
        None => Tool::built_in(node, node.get("systemTool").get("name")),
    }
}

fn block(block: Json<'_>) -> Result<Kind<'_>, Invalid> {
    let Some((name, value)) = block.members().find(|(_, value)| !value.is_null()) else {
        return Ok(Kind::Unknown);
    };
    let media = |kind| {
        let source = value.get("source");
        let text = source.get("text").or(source.get("content")).present();
        Kind::media(kind, text.map_or(Source::of_data(source.get("bytes")), Source::Text))
    };
    Ok(match &*name.text() {
        "json" => Kind::Data(value),
        "image" => media(MediaKind::Image),
        "document" => media(MediaKind::Document),
        "audio" => media(MediaKind::Audio),
        "video" => media(MediaKind::Video),
        "toolUse" => Kind::Call(Call {
            id: value.get("toolUseId"),
            name: value.get("name"),
            arguments: value.get("input"),
            outlasts_step: value.get("type").text() == "server_tool_use",
        }),
        "toolResult" => {
            let parts = parts(value, "content", self::block).map_err(|error| error.within("toolResult"))?;
            let failed = value.get("status").text() == "error";
            Kind::Result(ToolResult {
                id: value.get("toolUseId"),
                parts,
                running: false,
                sealed: false,
                failed,
            })
        }
        "reasoningContent" => {
            let shown = value.get("reasoningText");
            let hidden = shown.get("signature").or(value.get("redactedContent"));
            Kind::Reasoning(Reasoning { text: shown.get("text"), hidden, removable: true })
        }
        "guardContent" if value.has("text") => Kind::text(value.get("text"), "text")?,
        "guardContent" => self::block(value)?,
        "toolAddition" | "toolRemoval" => Kind::state(),
        "searchResult" => Kind::Passage,
        "cachePoint" => Kind::CacheBoundary,
        _ => Kind::text(block, "text")?,
    })
}
