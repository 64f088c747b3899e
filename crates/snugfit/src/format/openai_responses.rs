//! OpenAI Responses. The history is a list of items, of which messages are one kind.

use super::scanned::{
    self, Call, Kind, MediaKind, Message, Part, Preamble, ResponseSchema, Role, Source, Tool, ToolResult,
    expect, given, list, parts,
};
use super::{Wire, openai, typed_text_part};
use crate::Invalid;
use crate::json::Json;
use crate::model::Retention;

pub(super) struct OpenAiResponses;

impl Wire for OpenAiResponses {
    fn history_field(&self) -> &'static str {
        "input"
    }

    fn takes_lone_entry(&self) -> bool {
        true
    }

    fn preamble<'a>(&self, request: Json<'a>) -> Result<Preamble<'a>, Invalid> {
        Ok(Preamble {
            instructions: parts(request, "instructions", openai::part)?,
            instructions_field: "instructions",
            tools: tools(request)?,
            response_schema: ResponseSchema::within(request.get("text").get("format")),
            retention: match &*request.get("reasoning").get("context").text() {
                "all_turns" => Some(Retention::Always),
                "current_turn" => Some(Retention::CurrentTurn),
                _ => None,
            },
            max_output: request.get("max_output_tokens").as_u64(),
            elsewhere: given(request, &["previous_response_id", "conversation", "prompt"]),
            ..openai::settings(request)
        })
    }

    fn message<'a>(&self, item: Json<'a>) -> Result<Message<'a>, Invalid> {
        if item.is_string() {
            return Ok(Message::new(Role::User, item, vec![Part::new(item, Kind::Text(item))]));
        }
        expect(item.is_object(), "an item object", item)?;
        let (role, kind) = match &*item.get("type").text() {
            "" if item.has("id") && !item.has("role") => {
                (Role::Assistant, Kind::Reference { may_be_call: true })
            }
            "" | "message" => {
                return Ok(Message::new(
                    scanned::role(item)?,
                    item.get("content"),
                    parts(item, "content", openai::part)?,
                ));
            }
            "item_reference" => (Role::Assistant, Kind::Reference { may_be_call: true }),
            "additional_tools" => (Role::Instruction, Kind::Tools(tools(item)?)),
            "reasoning" => (Role::Assistant, reasoning(item)),
            "compaction" | "compaction_trigger" | "configuration_update" | "mcp_list_tools" => {
                (Role::Instruction, Kind::state())
            }
            // These are told to the model before a call, and go with that call's step.
            "reasoning_deadline" | "current_time_reminder" => (Role::Tool, Kind::Unknown),
            // An approval ties together its request, its answer, and the call that it allows.
            "mcp_approval_request" => (Role::Assistant, call(item, item.get("id"), true)),
            "mcp_approval_response" => (
                Role::Tool,
                sealed(item.get("approval_request_id"), Vec::new(), item.get("approve").is_true()),
            ),
            "mcp_call" if item.has("approval_request_id") => (
                Role::Assistant,
                sealed(item.get("approval_request_id"), vec![Part::new(item, Kind::Unknown)], false),
            ),
            "image_generation_call" => {
                (Role::Assistant, Kind::media(MediaKind::Image, Source::of_data(item.get("result"))))
            }
            kind if kind.ends_with("_output") => {
                let ran_on_server = item.get("execution").text() == "server";
                let mut output = output(item, kind)?;
                if let Kind::Result(result) = &mut output {
                    result.sealed |= ran_on_server || kind == "program_output";
                }
                (if ran_on_server { Role::Assistant } else { Role::Tool }, output)
            }
            kind if item.has("call_id") => {
                let outlasts_step = item.get("async").is_true() || kind == "program";
                (Role::Assistant, call(item, item.get("call_id"), outlasts_step))
            }
            "tool_search_call" => (Role::Assistant, call(item, Json::default(), false)),
            // Tools that the provider runs, and whatever is new.
            _ => (Role::Assistant, Kind::Unknown),
        };
        Ok(Message::new(role, Json::default(), vec![Part::new(item, kind)]))
    }

    fn text_part(&self, text: &str, cache_marker: Option<&str>) -> String {
        typed_text_part("input_text", text, cache_marker)
    }
}

/// A namespace only groups tools.
fn tools(owner: Json<'_>) -> Result<Vec<Tool<'_>>, Invalid> {
    Ok(list(owner, "tools")?
        .flat_map(|tool| tool.get("tools").or(tool).one_or_many())
        .map(openai::tool)
        .collect())
}

/// The provider requires a reasoning item and what follows it together.
fn reasoning(item: Json<'_>) -> Kind<'_> {
    let text = item.get("content").present().filter(|content| content.elements().next().is_some());
    Kind::attached_reasoning(text.unwrap_or_default(), item.get("encrypted_content"))
}

fn call<'a>(item: Json<'a>, id: Json<'a>, outlasts_step: bool) -> Kind<'a> {
    let names = ["arguments", "input", "action", "actions", "operation", "code"];
    let arguments = names.into_iter().find_map(|name| item.get(name).present()).unwrap_or_default();
    Kind::Call(Call { id, name: item.get("name"), arguments, outlasts_step })
}

fn output<'a>(item: Json<'a>, kind: &str) -> Result<Kind<'a>, Invalid> {
    let (id, output) = (item.get("call_id"), item.get("output"));
    let text = |string: Json<'a>| string.is_string().then(|| Part::new(string, Kind::Text(string)));
    Ok(match kind {
        "function_call_output" | "custom_tool_call_output" => {
            Kind::result(id, parts(item, "output", openai::part)?)
        }
        "shell_call_output" => {
            let streams =
                output.elements().flat_map(|command| [command.get("stdout"), command.get("stderr")]);
            Kind::result(id, streams.filter_map(text).collect())
        }
        "tool_search_output" => {
            sealed(id, vec![Part::new(item.get("tools"), Kind::Tools(tools(item)?))], false)
        }
        "computer_call_output" => sealed(id, parts(item, "output", openai::part)?, false),
        _ => match text(output.or(item.get("result"))) {
            Some(text) => Kind::result(id.or(item.get("id")), vec![text]),
            None => sealed(id, vec![Part::new(output, Kind::Unknown)], false),
        },
    })
}

fn sealed<'a>(id: Json<'a>, parts: Vec<Part<'a>>, running: bool) -> Kind<'a> {
    Kind::Result(ToolResult { id, parts, running, sealed: true, failed: false })
}
