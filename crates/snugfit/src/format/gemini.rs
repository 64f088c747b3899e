//! Gemini's `generateContent`, which takes every key in camelCase or in snake_case.

use super::scanned::{
    self, Kind, Media, MediaKind, Message, Part, Preamble, ResponseSchema, Role, Source, Thinking, Tool,
    ToolChoice, ToolResult, given, parts,
};
use super::{Wire, bare_text_part};
use crate::Invalid;
use crate::json::{Json, quote};

pub(super) struct Gemini;

impl Wire for Gemini {
    fn history_field(&self) -> &'static str {
        "contents"
    }

    fn content_field(&self) -> &'static str {
        "parts"
    }

    fn takes_lone_entry(&self) -> bool {
        true
    }

    fn preamble<'a>(&self, request: Json<'a>) -> Result<Preamble<'a>, Invalid> {
        // Google's SDKs take in one `config` what the wire has at the top and in `generationConfig`.
        let sdk_config = request.get("config");
        let request = if sdk_config.is_object() { sdk_config } else { request };
        let field =
            if request.has("system_instruction") { "system_instruction" } else { "systemInstruction" };
        let instructions = match request.get(field) {
            content if content.has("parts") => {
                parts(content, "parts", part).map_err(|error| error.within(field))?
            }
            _ => parts(request, field, part)?,
        };
        let tools = request.get("tools").one_or_many().flat_map(Json::members).flat_map(tools);
        let calling = either(request, "toolConfig", "tool_config");
        let calling = either(calling, "functionCallingConfig", "function_calling_config");
        let config = either(request, "generationConfig", "generation_config").or(sdk_config);
        let schema = either(config, "responseJsonSchema", "response_json_schema");
        let thinking = either(config, "thinkingConfig", "thinking_config");
        let effort = either(thinking, "thinkingLevel", "thinking_level");
        Ok(Preamble {
            instructions,
            instructions_field: if sdk_config.is_object() { "config" } else { field },
            tools: tools.collect(),
            tool_choice: ToolChoice::new(calling.get("mode"), Json::default()),
            response_schema: ResponseSchema::bare(schema.or(either(
                config,
                "responseSchema",
                "response_schema",
            )))
            .map(|format| ResponseSchema { passed_through: !schema.is_null(), ..format }),
            thinking: Thinking::new(either(thinking, "thinkingBudget", "thinking_budget").or(effort)),
            media_resolution: either(config, "mediaResolution", "media_resolution"),
            max_output: either(config, "maxOutputTokens", "max_output_tokens").as_u64(),
            elsewhere: given(request, &["cachedContent", "cached_content"]),
            ..Preamble::default()
        })
    }

    fn message<'a>(&self, entry: Json<'a>) -> Result<Message<'a>, Invalid> {
        let is_about_entry = |name: Json<'_>| matches!(&*name.text(), "role" | "token_count");
        let is_part = || entry.members().any(|(name, value)| !is_about_entry(name) && !value.is_null());
        if !entry.is_object() || (!entry.has("parts") && is_part()) {
            const WHY: &str = "expected a content object with `role` and `parts`, as the API takes it; \
                a bare string or part is a shorthand of Google's SDKs";
            return Err(Invalid::shape("", WHY));
        }
        let role = match if entry.get("role").text().is_empty() { Role::User } else { scanned::role(entry)? }
        {
            Role::Tool => Role::User,
            role => role,
        };
        let mut parts = parts(entry, "parts", part)?;
        // A signature rides on another part, and stays or goes with it.
        let signatures: Vec<_> = parts.iter().filter_map(|part| signature(part.node)).collect();
        parts.extend(signatures);
        Ok(Message::new(role, entry.get("parts"), parts))
    }

    fn text_part(&self, text: &str, _: Option<&str>) -> String {
        bare_text_part(text)
    }

    fn user_message(&self, text: &str) -> String {
        format!(r#"{{"role":"user","parts":[{{"text":{}}}]}}"#, quote(text))
    }

    fn joins_text(&self) -> bool {
        false
    }
}

fn either<'a>(object: Json<'a>, camel: &str, snake: &str) -> Json<'a> {
    object.get(camel).or(object.get(snake))
}

/// Each member of an entry of `tools` declares functions or switches on a built-in tool.
fn tools<'a>((key, value): (Json<'a>, Json<'a>)) -> impl Iterator<Item = Tool<'a>> {
    let declares = matches!(&*key.text(), "functionDeclarations" | "function_declarations");
    value.one_or_many().map(move |node| {
        if !declares {
            return Tool::built_in(node, key);
        }
        let schema =
            either(node, "parametersJsonSchema", "parameters_json_schema").or(node.get("parameters"));
        let output_schema =
            either(node, "responseJsonSchema", "response_json_schema").or(node.get("response"));
        Tool { output_schema, passed_through: !node.has("parameters"), ..Tool::function(node, schema) }
    })
}

/// Ids are optional on both sides, so a response answers a call by name.
fn part(part: Json<'_>) -> Result<Kind<'_>, Invalid> {
    if let Some(call) = either(part, "functionCall", "function_call").present() {
        return Ok(Kind::call(call.get("name"), call.get("name"), call.get("args")));
    }
    if let Some(result) = either(part, "functionResponse", "function_response").present() {
        let response = result.get("response");
        let attachments =
            result.get("parts").elements().filter_map(|node| Some(Part::new(node, media(node, true)?)));
        let parts =
            response.present().map(|data| Part::new(data, Kind::Data(data))).into_iter().chain(attachments);
        let running = either(result, "willContinue", "will_continue").is_true();
        let sealed = !response.is_object();
        return Ok(Kind::Result(ToolResult {
            id: result.get("name"),
            parts: parts.collect(),
            running,
            sealed,
            failed: false,
        }));
    }
    if let Some(media) = media(part, false) {
        return Ok(media);
    }
    if part.get("thought").is_true() {
        return Ok(Kind::attached_reasoning(part.get("text"), Json::default()));
    }
    Kind::text(part, "text")
}

fn signature(part: Json<'_>) -> Option<Part<'_>> {
    let hidden = either(part, "thoughtSignature", "thought_signature").present()?;
    Some(Part::new(hidden, Kind::attached_reasoning(Json::default(), hidden)))
}

fn media(part: Json<'_>, attached: bool) -> Option<Kind<'_>> {
    let blob =
        either(part, "inlineData", "inline_data").or(either(part, "fileData", "file_data")).present()?;
    let kind = match either(blob, "mimeType", "mime_type").text().split('/').next() {
        Some("image") => MediaKind::Image,
        Some("audio") => MediaKind::Audio,
        Some("video") => MediaKind::Video,
        _ => MediaKind::Document,
    };
    let detail = either(part, "mediaResolution", "media_resolution").get("level");
    let frame_rate = either(part, "videoMetadata", "video_metadata").get("fps");
    Some(Kind::Media(Media { kind, source: Source::of_data(blob.get("data")), detail, frame_rate, attached }))
}
