//! The wire formats: each writes a conversation as a request body, and reads a history back.

mod anthropic;
mod bedrock;
mod gemini;
mod ollama;
mod openai_chat;
mod openai_responses;

use serde_json::{Value, json};

use crate::{Call, Conversation, Message, Part, Role, Tool, ToolResult};

/// One provider's request format.
pub struct Wire {
    /// snugfit's name for it.
    pub name: &'static str,
    /// A model that is served in this format.
    pub model: &'static str,
    /// The top-level field that holds the history.
    pub history_field: &'static str,
    /// Writes the body with a history that holds at most the system prompt.
    frame: fn(&Conversation) -> Value,
    write: fn(&Message) -> Vec<Value>,
    read: fn(&Value) -> Message,
    /// Whether an entry carries on the message that the entry before it is part of.
    continues: fn(&Value, &Value) -> bool,
    /// The rules that only this provider has.
    pub(crate) rules: fn(&[Value]) -> Result<(), String>,
}

/// Every format.
pub const WIRES: [&Wire; 6] = [
    &openai_chat::WIRE,
    &openai_responses::WIRE,
    &anthropic::WIRE,
    &gemini::WIRE,
    &bedrock::WIRE,
    &ollama::WIRE,
];

/// The format of this name. Panics if there is none, so that a new format cannot go untested.
pub fn wire(name: &str) -> &'static Wire {
    WIRES.into_iter().find(|wire| wire.name == name).unwrap_or_else(|| panic!("no test wire for {name}"))
}

impl Wire {
    /// The conversation as a request body.
    pub fn body(&self, conversation: &Conversation) -> Value {
        let mut body = (self.frame)(conversation);
        body.as_object_mut().expect("an object").retain(|_, field| !field.is_null());
        self.append(&mut body, &conversation.messages);
        body
    }

    /// Adds messages to the history of a body.
    pub fn append(&self, body: &mut Value, messages: &[Message]) {
        let history = body[self.history_field].as_array_mut().expect("a history");
        for message in messages {
            history.extend((self.write)(message).into_iter().map(|mut entry| {
                if message.unknown_field {
                    entry["x_trace"] = json!({"span": [1, 2.5, null], "role": "é"});
                }
                entry
            }));
        }
    }

    /// The entries of a body's history.
    pub fn history<'a>(&self, body: &'a Value) -> &'a [Value] {
        list(&body[self.history_field])
    }

    /// A body's history as messages. Panics on a role or block that no renderer writes.
    pub fn messages(&self, body: &Value) -> Vec<Message> {
        let message = |entries: &[Value]| {
            let mut message = (self.read)(&entries[0]);
            message.parts.extend(entries[1..].iter().flat_map(|entry| (self.read)(entry).parts));
            message
        };
        self.history(body).chunk_by(self.continues).map(message).collect()
    }
}

const DATA_URL: &str = "data:image/png;base64,";

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("expected a string, found {value}")).to_owned()
}

fn role_name(role: Role) -> &'static str {
    match role {
        Role::System => "system",
        Role::User => "user",
        Role::Assistant => "assistant",
    }
}

fn role_of(entry: &Value) -> Role {
    match entry["role"].as_str() {
        Some("system" | "developer") => Role::System,
        Some("user" | "tool") => Role::User,
        Some("assistant" | "model") => Role::Assistant,
        other => panic!("unknown role {other:?}"),
    }
}

/// The tool definitions, or null if there are none.
fn tools(conversation: &Conversation, write: fn(&Tool) -> Value) -> Option<Vec<Value>> {
    (!conversation.tools.is_empty()).then(|| conversation.tools.iter().map(write).collect())
}

fn function(tool: &Tool) -> Value {
    json!({"name": tool.name, "description": tool.description, "parameters": tool.schema})
}

/// Content as a plain string where that is allowed, and otherwise as blocks.
fn string_or_blocks(message: &Message, blocks: Vec<Value>) -> Value {
    match &blocks[..] {
        [] => Value::Null,
        [only] if !message.as_blocks && !message.cached && only["text"].is_string() => only["text"].clone(),
        _ => blocks.into(),
    }
}

/// Reads content that is null, a string or a list of blocks.
fn read_content(content: &Value, read_block: fn(&Value) -> Part) -> Vec<Part> {
    match content {
        Value::String(text) => vec![Part::Text(text.clone())],
        blocks => list(blocks).iter().map(read_block).collect(),
    }
}

fn call(id: &Value, name: &Value, arguments: &Value) -> Part {
    Part::Call(Call { id: string(id), name: string(name), arguments: arguments.clone() })
}

fn result(id: &Value, content: Vec<Part>) -> Part {
    let content = Message::new(Role::User, content);
    Part::Result(ToolResult {
        id: string(id),
        name: String::new(),
        text: content.texts().collect::<Vec<_>>().join("\n"),
        images: content.images().map(str::to_owned).collect(),
    })
}

fn result_parts(result: &ToolResult) -> impl Iterator<Item = Part> {
    [Part::Text(result.text.clone())].into_iter().chain(result.images.iter().cloned().map(Part::Image))
}

/// For formats with a `tool` role: results, and a user's words right after them, are one message.
fn follows_tool(before: &Value, entry: &Value) -> bool {
    before["role"] == "tool" && role_of(entry) == Role::User
}
