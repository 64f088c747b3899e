//! Gemini `generateContent`.

use serde_json::{Value, json};

use super::*;

pub(super) const WIRE: Wire = Wire {
    name: "gemini",
    model: "gemini-2.5-pro",
    history_field: "contents",
    frame,
    write,
    read,
    continues: |_, _| false,
    rules,
};

fn frame(conversation: &Conversation) -> Value {
    json!({
        "systemInstruction": conversation.system.as_ref().map(|text| json!({"parts": [{"text": text}]})),
        "tools": tools(conversation, function).map(|tools| json!([{"functionDeclarations": tools}])),
        "generationConfig": {"maxOutputTokens": 1024},
        "contents": [],
    })
}

fn write(message: &Message) -> Vec<Value> {
    let role = match message.role {
        // The history has no system role.
        Role::System => return Vec::new(),
        Role::User => "user",
        Role::Assistant => "model",
    };
    let mut parts: Vec<_> = message.parts.iter().map(write_part).collect();
    if let Some(first_call) = parts.iter_mut().find(|part| is_call(part)) {
        first_call["thoughtSignature"] = "c2lnbmVk".into();
    }
    vec![json!({"role": role, "parts": parts})]
}

fn write_part(part: &Part) -> Value {
    match part {
        Part::Text(text) => json!({"text": text}),
        Part::Image(data) => json!({"inlineData": {"mimeType": "image/png", "data": data}}),
        Part::Thinking(text) => json!({"text": text, "thought": true}),
        Part::Call(call) => {
            json!({"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}})
        }
        Part::Result(result) => {
            let response = match serde_json::from_str(&result.text) {
                Ok(object @ Value::Object(_)) => object,
                _ => json!({"output": result.text}),
            };
            let mut inner = json!({"id": result.id, "name": result.name, "response": response});
            if !result.images.is_empty() {
                inner["parts"] = result_parts(result).skip(1).map(|image| write_part(&image)).collect();
            }
            json!({"functionResponse": inner})
        }
    }
}

fn read(entry: &Value) -> Message {
    Message::new(role_of(entry), read_content(&entry["parts"], read_part))
}

fn read_part(part: &Value) -> Part {
    if let Some(inner) = part.get("functionCall") {
        call(&inner["id"], &inner["name"], &inner["args"])
    } else if let Some(inner) = part.get("functionResponse") {
        // An object around one string is only the wrapper that the format demands. The marker for a
        // removed attachment stands beside that string.
        let response = &inner["response"];
        let fields: Vec<_> = response.as_object().expect("a response object").values().collect();
        let text = match (&fields[..], response["output"].as_str(), response["snugfit"].as_str()) {
            ([Value::String(text)], ..) => text.clone(),
            ([_, _], Some(text), Some(marker)) => format!("{text}\n{marker}"),
            _ => response.to_string(),
        };
        result(&inner["id"], [vec![Part::Text(text)], read_content(&inner["parts"], read_part)].concat())
    } else if let Some(inner) = part.get("inlineData") {
        Part::Image(string(&inner["data"]))
    } else if part["thought"] == true {
        Part::Thinking(string(&part["text"]))
    } else {
        Part::Text(string(&part["text"]))
    }
}

fn is_call(part: &Value) -> bool {
    part.get("functionCall").is_some()
}

fn rules(history: &[Value]) -> Result<(), String> {
    let opens_turn = |entry: &Value| entry["role"] == "user" && read(entry).texts().next().is_some();
    let current_turn = history.iter().rev().take_while(|entry| !opens_turn(entry));
    let mut first_calls =
        current_turn.filter_map(|entry| list(&entry["parts"]).iter().find(|part| is_call(part)));
    match first_calls.all(|call| call["thoughtSignature"].is_string()) {
        true => Ok(()),
        false => Err("a call in the current turn has no thought signature".into()),
    }
}
