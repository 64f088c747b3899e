//! OpenAI Chat Completions.

use super::scanned::{self, Kind, Message, Part, Preamble, Reasoning, ResponseSchema, Role, list, parts};
use super::{Wire, openai};
use crate::Invalid;
use crate::json::Json;

pub(super) struct OpenAiChat;

impl Wire for OpenAiChat {
    fn preamble<'a>(&self, request: Json<'a>) -> Result<Preamble<'a>, Invalid> {
        let tools = list(request, "tools")?.chain(list(request, "functions")?);
        Ok(Preamble {
            tools: tools.map(openai::tool).collect(),
            response_schema: ResponseSchema::within(request.get("response_format").get("json_schema")),
            max_output: request.get("max_completion_tokens").or(request.get("max_tokens")).as_u64(),
            ..openai::settings(request)
        })
    }

    fn message<'a>(&self, entry: Json<'a>) -> Result<Message<'a>, Invalid> {
        let role = scanned::role(entry)?;
        let mut parts = parts(entry, "content", openai::part)?;
        if role == Role::Tool {
            // A legacy `function` message names its call by the function.
            let id = entry.get("tool_call_id").or(entry.get("name"));
            parts = vec![Part::new(entry, Kind::result(id, parts))];
        }
        if role == Role::Assistant {
            parts.extend(reasoning(entry));
            parts.extend(list(entry, "tool_calls")?.map(|node| call(node, node.get("id"))));
            parts.extend(entry.get("function_call").present().map(|node| call(node, node.get("name"))));
        }
        Ok(Message { role, name: entry.get("name"), content: entry.get("content"), parts })
    }
}

pub(super) fn call<'a>(node: Json<'a>, id: Json<'a>) -> Part<'a> {
    let callee = openai::definition(node);
    Part::new(node, Kind::call(id, callee.get("name"), callee.get("arguments").or(callee.get("input"))))
}

/// Compatible servers add reasoning under several names, and some require it back.
fn reasoning(entry: Json<'_>) -> Option<Part<'_>> {
    let names = ["reasoning_content", "reasoning", "reasoning_details"];
    let text = names.into_iter().find_map(|name| entry.get(name).present())?;
    Some(Part::new(text, Kind::Reasoning(Reasoning { text, hidden: Json::default(), removable: false })))
}
