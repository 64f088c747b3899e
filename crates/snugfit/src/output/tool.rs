//! The definition of `read_more`, as each API takes it.

use serde_json::{Value, json};

use crate::Format;

/// The tool's name.
pub const READ_MORE: &str = "read_more";

const DESCRIPTION: &str = "Reads a tool result that was cut short, by the handle in its [snugfit: ...] marker. \
    Prefer `search`, which returns the matching lines or whole JSON elements. With only a handle it returns \
    the first page. The last line of each answer says how to get more.";

/// Whether a tool of this name is `read_more`, alone or behind an MCP client's prefix.
pub fn is_read_more(name: &str) -> bool {
    name.strip_suffix(READ_MORE).is_some_and(|prefix| !prefix.ends_with(char::is_alphanumeric))
}

/// One entry for a request's list of tools.
pub fn tool_definition(format: Format) -> Value {
    let function =
        |schema_field: &str| json!({"name": READ_MORE, "description": DESCRIPTION, schema_field: schema()});
    match format {
        Format::OpenAiChat | Format::Ollama => {
            json!({"type": "function", "function": function("parameters")})
        }
        Format::OpenAiResponses => {
            let mut tool = function("parameters");
            tool["type"] = "function".into();
            // Strict is the default there, and would make every argument required.
            tool["strict"] = false.into();
            tool
        }
        Format::Anthropic => function("input_schema"),
        Format::Gemini => json!({"functionDeclarations": [function("parameters")]}),
        Format::BedrockConverse => {
            json!({"toolSpec": {"name": READ_MORE, "description": DESCRIPTION, "inputSchema": {"json": schema()}}})
        }
    }
}

/// One entry for the result of MCP's `tools/list`.
pub fn mcp_tool_definition() -> Value {
    let annotations = json!({"readOnlyHint": true, "idempotentHint": true, "openWorldHint": false});
    json!({"name": READ_MORE, "description": DESCRIPTION, "inputSchema": schema(), "annotations": annotations})
}

/// It uses only keywords that every provider accepts.
fn schema() -> Value {
    let property = |kind: &str, description: &str| json!({"type": kind, "description": description});
    json!({
        "type": "object",
        "properties": {
            "handle": property("string", "From the marker; it starts with out_"),
            "search": property("string", "Literal text to find, in any case. Not a regular expression"),
            "pointer": property("string", "A JSON pointer to the part to read or search, as in /rows/12"),
            "offset": property("integer", "Where to go on from, as given in the previous answer"),
            "max_tokens": property("integer", "Asks for a smaller answer"),
        },
        "required": ["handle"],
    })
}
