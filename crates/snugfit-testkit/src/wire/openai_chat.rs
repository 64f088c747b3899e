//! OpenAI Chat Completions.

use serde_json::{Value, json};

use super::*;

pub(super) const WIRE: Wire = Wire {
    name: "openai-chat",
    model: "gpt-4o",
    history_field: "messages",
    frame,
    write,
    read,
    continues: follows_tool,
    rules,
};

/// Ollama's frame is the same.
pub(super) fn frame(conversation: &Conversation) -> Value {
    let system: Vec<_> =
        conversation.system.iter().map(|text| json!({"role": "system", "content": text})).collect();
    let tools = tools(conversation, |tool| json!({"type": "function", "function": function(tool)}));
    json!({"model": WIRE.model, "messages": system, "tools": tools, "x_vendor": {"seed": 7}})
}

fn write(message: &Message) -> Vec<Value> {
    let (mut entries, mut blocks, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    for part in &message.parts {
        match part {
            Part::Text(text) => blocks.push(json!({"type": "text", "text": text})),
            Part::Image(data) => {
                blocks.push(json!({"type": "image_url", "image_url": {"url": format!("{DATA_URL}{data}")}}));
            }
            Part::Thinking(_) => {}
            Part::Call(call) => calls.push(json!({"id": call.id, "type": "function",
                "function": {"name": call.name, "arguments": call.arguments.to_string()}})),
            Part::Result(result) => {
                let content = string_or_blocks(message, vec![json!({"type": "text", "text": result.text})]);
                entries.push(json!({"role": "tool", "tool_call_id": result.id, "content": content}));
            }
        }
    }
    if !blocks.is_empty() || !calls.is_empty() {
        let mut entry =
            json!({"role": role_name(message.role), "content": string_or_blocks(message, blocks)});
        if !calls.is_empty() {
            entry["tool_calls"] = calls.into();
        }
        if let Some(thinking) = message.thinking() {
            entry["reasoning_content"] = thinking.into();
        }
        entries.push(entry);
    }
    entries
}

fn read(entry: &Value) -> Message {
    let content = read_content(&entry["content"], |block| match block["type"].as_str() {
        Some("text") => Part::Text(string(&block["text"])),
        _ => Part::Image(string(&block["image_url"]["url"]).replace(DATA_URL, "")),
    });
    if entry["role"] == "tool" {
        return Message::new(Role::User, vec![result(&entry["tool_call_id"], content)]);
    }
    let thinking = entry["reasoning_content"].as_str().map(|text| Part::Thinking(text.to_owned()));
    let calls = list(&entry["tool_calls"])
        .iter()
        .map(|each| call(&each["id"], &each["function"]["name"], &each["function"]["arguments"]));
    Message::new(role_of(entry), thinking.into_iter().chain(content).chain(calls).collect())
}

fn rules(history: &[Value]) -> Result<(), String> {
    match history.iter().position(|entry| entry["tool_calls"] == json!([])) {
        Some(index) => Err(format!("entry {index} has an empty list of calls")),
        None => Ok(()),
    }
}
