//! Anthropic Messages.

use serde_json::{Value, json};

use super::*;

pub(super) const WIRE: Wire = Wire {
    name: "anthropic",
    model: "claude-sonnet-4-5",
    history_field: "messages",
    frame,
    write,
    read,
    continues: |_, _| false,
    rules,
};

fn frame(conversation: &Conversation) -> Value {
    let tools = tools(
        conversation,
        |tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema}),
    );
    json!({"model": WIRE.model, "max_tokens": 1024, "system": conversation.system, "tools": tools, "messages": []})
}

fn write(message: &Message) -> Vec<Value> {
    let mut blocks: Vec<_> = message.parts.iter().map(|part| write_block(message, part)).collect();
    if let Some(last) = blocks.last_mut().filter(|_| message.cached) {
        last["cache_control"] = json!({"type": "ephemeral"});
    }
    vec![json!({"role": role_name(message.role), "content": string_or_blocks(message, blocks)})]
}

fn write_block(message: &Message, part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Image(data) => {
            json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}})
        }
        Part::Thinking(text) => json!({"type": "thinking", "thinking": text, "signature": "c2lnbmVk"}),
        Part::Call(call) => {
            json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments})
        }
        Part::Result(result) => {
            let blocks = result_parts(result).map(|part| write_block(message, &part)).collect();
            json!({"type": "tool_result", "tool_use_id": result.id, "content": string_or_blocks(message, blocks)})
        }
    }
}

fn read(entry: &Value) -> Message {
    Message::new(role_of(entry), read_content(&entry["content"], read_block))
}

fn read_block(block: &Value) -> Part {
    match block["type"].as_str() {
        Some("text") => Part::Text(string(&block["text"])),
        Some("image") => Part::Image(string(&block["source"]["data"])),
        Some("thinking") => Part::Thinking(string(&block["thinking"])),
        Some("tool_use") => call(&block["id"], &block["name"], &block["input"]),
        Some("tool_result") => result(&block["tool_use_id"], read_content(&block["content"], read_block)),
        other => panic!("unknown block {other:?}"),
    }
}

fn rules(history: &[Value]) -> Result<(), String> {
    let mut blocks = history.iter().flat_map(|entry| list(&entry["content"]));
    if blocks.any(|block| block["type"] == "thinking" && block.get("cache_control").is_some()) {
        return Err("a thinking block has a cache marker".into());
    }
    // A run of system messages counts as one, since neighbours of the same role are merged.
    let mut roles: Vec<_> = history.iter().map(role_of).collect();
    roles.dedup();
    let misplaced =
        |pair: &[Role]| matches!(pair, [Role::Assistant, Role::System] | [Role::System, Role::User]);
    if roles.first() != Some(&Role::User) || roles.windows(2).any(misplaced) {
        return Err("a system message does not stand between a user's and the assistant's".into());
    }
    Ok(())
}
