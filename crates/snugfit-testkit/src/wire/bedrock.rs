//! Amazon Bedrock Converse.

use serde_json::{Value, json};

use super::*;

pub(super) const WIRE: Wire = Wire {
    name: "bedrock-converse",
    model: "anthropic.claude-sonnet-4-5-20250929-v1:0",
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
        |tool| json!({"toolSpec": {"name": tool.name, "description": tool.description, "inputSchema": {"json": tool.schema}}}),
    );
    json!({
        "modelId": WIRE.model,
        "system": conversation.system.as_ref().map(|text| json!([{"text": text}])),
        "toolConfig": tools.map(|tools| json!({"tools": tools})),
        "inferenceConfig": {"maxTokens": 1024},
        "messages": [],
    })
}

fn write(message: &Message) -> Vec<Value> {
    let cache_point = message.cached.then(|| json!({"cachePoint": {"type": "default"}}));
    let blocks: Vec<_> = message.parts.iter().map(write_block).chain(cache_point).collect();
    vec![json!({"role": role_name(message.role), "content": blocks})]
}

fn write_block(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"text": text}),
        Part::Image(data) => json!({"image": {"format": "png", "source": {"bytes": data}}}),
        Part::Thinking(text) => {
            json!({"reasoningContent": {"reasoningText": {"text": text, "signature": "c2lnbmVk"}}})
        }
        Part::Call(call) => {
            json!({"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.arguments}})
        }
        Part::Result(result) => {
            let mut blocks: Vec<_> = result_parts(result).map(|part| write_block(&part)).collect();
            if let Ok(object @ Value::Object(_)) = serde_json::from_str(&result.text) {
                blocks[0] = json!({"json": object});
            }
            json!({"toolResult": {"toolUseId": result.id, "content": blocks}})
        }
    }
}

fn read(entry: &Value) -> Message {
    let blocks = list(&entry["content"]).iter().filter(|block| block.get("cachePoint").is_none());
    Message::new(role_of(entry), blocks.map(read_block).collect())
}

fn read_block(block: &Value) -> Part {
    let (kind, inner) = block.as_object().and_then(|block| block.iter().next()).expect("a block");
    match kind.as_str() {
        "text" => Part::Text(string(inner)),
        "json" => Part::Text(inner.to_string()),
        "image" => Part::Image(string(&inner["source"]["bytes"])),
        "reasoningContent" => Part::Thinking(string(&inner["reasoningText"]["text"])),
        "toolUse" => call(&inner["toolUseId"], &inner["name"], &inner["input"]),
        "toolResult" => result(&inner["toolUseId"], read_content(&inner["content"], read_block)),
        other => panic!("unknown block {other}"),
    }
}

fn rules(history: &[Value]) -> Result<(), String> {
    let is_union = |block: &Value| block.as_object().is_some_and(|members| members.len() == 1);
    match history
        .iter()
        .position(|entry| !entry["content"].as_array().is_some_and(|all| all.iter().all(is_union)))
    {
        Some(index) => Err(format!("the content of entry {index} is not a list of one-member blocks")),
        None => Ok(()),
    }
}
