//! OpenAI Chat Completions. Clients that use it for Claude too, such as LangChain, leave some of
//! Anthropic's blocks in it, and those keep Anthropic's rules.

use super::anthropic::{self, Anthropic};
use super::scanned::{self, Kind, Message, Part, Preamble, ResponseSchema, Role, ToolResult, list, parts};
use super::{Wire, openai};
use crate::Invalid;
use crate::json::Json;

pub(super) struct OpenAiChat;

impl Wire for OpenAiChat {
    fn preamble<'a>(&self, request: Json<'a>) -> Result<Preamble<'a>, Invalid> {
        let tools = list(request, "tools")?.chain(list(request, "functions")?);
        // vLLM hands these to the chat template.
        let documents = request.get("documents").elements().map(|node| Part::new(node, Kind::Unknown));
        Ok(Preamble {
            instructions: documents.collect(),
            instructions_field: if request.has("documents") { "documents" } else { "" },
            tools: tools.map(openai::tool).collect(),
            response_schema: ResponseSchema::within(request.get("response_format").get("json_schema")),
            max_output: request.get("max_completion_tokens").or(request.get("max_tokens")).as_u64(),
            ..openai::settings(request)
        })
    }

    fn message<'a>(&self, entry: Json<'a>) -> Result<Message<'a>, Invalid> {
        let role = scanned::role(entry)?;
        let mut parts = parts(entry, "content", part)?;
        if role == Role::Tool {
            // A legacy `function` message names its call by the function.
            let id = entry.get("tool_call_id").or(entry.get("name"));
            let failed = entry.get("is_error").is_true();
            let result = ToolResult { id, parts, running: false, sealed: false, failed };
            parts = vec![Part::new(entry, Kind::Result(result))];
        }
        if role == Role::Assistant {
            parts.extend(reasoning(entry));
            parts.extend(entry.get("refusal").present().map(|text| Part::new(text, Kind::Unknown)));
            let audio = entry.get("audio").present();
            parts.extend(audio.map(|stored| Part::new(stored, Kind::Reference { may_be_call: false })));
            parts.extend(list(entry, "tool_calls")?.map(|node| call(node, node.get("id"))));
            parts.extend(entry.get("function_call").present().map(|node| call(node, node.get("name"))));
        }
        Ok(Message { role, name: entry.get("name"), content: entry.get("content"), parts })
    }

    fn is_citable(&self, part: Json<'_>) -> bool {
        part.has("file") || part.has("document_url") || Anthropic.is_citable(part)
    }

    fn without_citations(&self, part: Json<'_>) -> Option<String> {
        Anthropic.without_citations(part)
    }

    fn part_like(&self, part: Json<'_>, text: &str, cache_marker: Option<&str>) -> Option<String> {
        Anthropic.part_like(part, text, cache_marker)
    }
}

fn part(part: Json<'_>) -> Result<Kind<'_>, Invalid> {
    match &*part.get("type").text() {
        "search_result" | "redacted_thinking" => anthropic::block(part),
        // Mistral's thinking has no signature.
        "thinking" if part.get("signature").is_string() && part.get("thinking").is_string() => {
            anthropic::block(part)
        }
        _ => openai::part(part),
    }
}

pub(super) fn call<'a>(node: Json<'a>, id: Json<'a>) -> Part<'a> {
    let callee = openai::definition(node);
    Part::new(node, Kind::call(id, callee.get("name"), callee.get("arguments").or(callee.get("input"))))
}

/// Compatible servers add reasoning under several names, and some require it back.
fn reasoning(entry: Json<'_>) -> Vec<Part<'_>> {
    const SEPARATOR_BYTES: usize = 2;
    let (mut parts, mut told_bytes) = (Vec::new(), 0);
    for detail in entry.get("reasoning_details").one_or_many() {
        let text = detail.get("text").or(detail.get("summary"));
        let hidden = detail.get("signature").or(detail.get("data"));
        let is_known = text.is_string() || (text.is_null() && hidden.is_string());
        told_bytes += text.text().len() + SEPARATOR_BYTES;
        parts.push(Part::new(
            detail,
            if is_known { Kind::attached_reasoning(text, hidden) } else { Kind::Unknown },
        ));
    }
    // Beside details that are as long, the text only repeats them.
    let text = entry.get("reasoning_content").or(entry.get("reasoning")).present();
    let text = text.filter(|text| parts.is_empty() || text.text_or_raw().len() > told_bytes);
    parts.extend(text.map(|text| Part::new(text, Kind::attached_reasoning(text, Json::default()))));
    let signatures = entry.get("tool_calls").elements().filter_map(|call| {
        let hidden = call.get("extra_content").get("google").get("thought_signature").present()?;
        Some(Part::new(hidden, Kind::attached_reasoning(Json::default(), hidden)))
    });
    parts.extend(signatures);
    parts
}
