//! Ollama's native chat API.

use serde_json::{Value, json};

use super::*;

pub(super) const WIRE: Wire = Wire {
    name: "ollama",
    model: "qwen3:8b",
    history_field: "messages",
    frame,
    write,
    read,
    continues: follows_tool,
    rules,
};

fn frame(conversation: &Conversation) -> Value {
    let mut body = openai_chat::frame(conversation);
    body["model"] = WIRE.model.into();
    body["options"] = json!({"temperature": 0.2});
    body
}

fn write(message: &Message) -> Vec<Value> {
    let mut entries: Vec<_> = message
        .results()
        .map(|result| {
            json!({"role": "tool", "tool_call_id": result.id, "tool_name": result.name, "content": result.text})
        })
        .collect();
    if entries.len() < message.parts.len() {
        let calls: Vec<_> = message
            .calls()
            .map(|call| json!({"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}))
            .collect();
        let mut entry = json!({
            "role": role_name(message.role),
            "content": message.texts().collect::<Vec<_>>().join("\n"),
            "thinking": message.thinking(),
            "images": message.images().collect::<Vec<_>>(),
            "tool_calls": calls,
        });
        entry.as_object_mut().expect("an object").retain(|_, field| !field.is_null() && *field != json!([]));
        entries.push(entry);
    }
    entries
}

fn read(entry: &Value) -> Message {
    let mut parts = Vec::new();
    parts.extend(entry["thinking"].as_str().map(|text| Part::Thinking(text.to_owned())));
    parts.extend(
        entry["content"].as_str().filter(|text| !text.is_empty()).map(|text| Part::Text(text.to_owned())),
    );
    parts.extend(list(&entry["images"]).iter().map(|data| Part::Image(string(data))));
    for each in list(&entry["tool_calls"]) {
        parts.push(call(&each["id"], &each["function"]["name"], &each["function"]["arguments"]));
    }
    if entry["role"] == "tool" {
        parts = vec![result(&entry["tool_call_id"], parts)];
    }
    Message::new(role_of(entry), parts)
}

fn rules(history: &[Value]) -> Result<(), String> {
    match history.iter().position(|entry| !entry["content"].is_string()) {
        Some(index) => Err(format!("the content of entry {index} is not a string")),
        None => Ok(()),
    }
}
