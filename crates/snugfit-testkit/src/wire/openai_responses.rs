//! OpenAI Responses.

use serde_json::{Value, json};

use super::*;

pub(super) const WIRE: Wire = Wire {
    name: "openai-responses",
    model: "gpt-5",
    history_field: "input",
    frame,
    write,
    read,
    continues,
    rules,
};

fn frame(conversation: &Conversation) -> Value {
    let tools = tools(conversation, |tool| {
        let mut flat = function(tool);
        flat["type"] = "function".into();
        flat["strict"] = false.into();
        flat
    });
    json!({"model": WIRE.model, "instructions": conversation.system, "tools": tools, "store": false, "input": []})
}

fn write(message: &Message) -> Vec<Value> {
    let content = |parts: &[Part]| {
        let text_type = if message.role == Role::Assistant { "output_text" } else { "input_text" };
        let blocks = parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(json!({"type": text_type, "text": text})),
            Part::Image(data) => Some(
                json!({"type": "input_image", "image_url": format!("{DATA_URL}{data}"), "detail": "auto"}),
            ),
            _ => None,
        });
        string_or_blocks(message, blocks.collect())
    };
    let mut items = Vec::new();
    items.extend(message.thinking().map(|text| {
        json!({"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": text}], "encrypted_content": "c2VhbGVk"})
    }));
    items.extend(message.results().map(|result| {
        let output = content(&result_parts(result).collect::<Vec<_>>());
        json!({"type": "function_call_output", "call_id": result.id, "output": output})
    }));
    if message.texts().next().is_some() {
        items.push(json!({"role": role_name(message.role), "content": content(&message.parts)}));
    }
    items.extend(message.calls().map(|call| {
        json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments.to_string()})
    }));
    items
}

fn read(item: &Value) -> Message {
    let read_block = |block: &Value| match block["type"].as_str() {
        Some("input_image") => Part::Image(string(&block["image_url"]).replace(DATA_URL, "")),
        _ => Part::Text(string(&block["text"])),
    };
    let (role, part) = match item["type"].as_str() {
        Some("reasoning") => (Role::Assistant, Part::Thinking(string(&item["summary"][0]["text"]))),
        Some("function_call") => (Role::Assistant, call(&item["call_id"], &item["name"], &item["arguments"])),
        Some("function_call_output") => {
            (Role::User, result(&item["call_id"], read_content(&item["output"], read_block)))
        }
        _ => return Message::new(role_of(item), read_content(&item["content"], read_block)),
    };
    Message::new(role, vec![part])
}

fn is_from_model(item: &Value) -> bool {
    item["type"] == "function_call" || item["role"] == "assistant"
}

fn continues(before: &Value, item: &Value) -> bool {
    match before["type"].as_str() {
        Some("reasoning") => is_from_model(item),
        Some("function_call_output") => item["type"] == "function_call_output" || item["role"] == "user",
        _ => is_from_model(before) && item["type"] == "function_call",
    }
}

fn rules(history: &[Value]) -> Result<(), String> {
    let is_stranded = |&index: &usize| {
        history[index]["type"] == "reasoning" && !history.get(index + 1).is_some_and(is_from_model)
    };
    match (0..history.len()).find(is_stranded) {
        Some(index) => Err(format!("reasoning item {index} lacks its following item")),
        None => Ok(()),
    }
}
