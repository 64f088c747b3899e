//! What OpenAI's two formats share: their content parts, tools and settings.

use super::scanned::{Kind, Media, MediaKind, Preamble, Source, Thinking, Tool, ToolChoice, ToolKind};
use crate::Invalid;
use crate::json::Json;

/// The settings that both formats spell alike.
pub(super) fn settings(request: Json<'_>) -> Preamble<'_> {
    let choice = request.get("tool_choice").or(request.get("function_call"));
    let mode = choice.get("allowed_tools").or(choice).get("mode").or(choice);
    let effort = request.get("reasoning_effort").or(request.get("reasoning").get("effort"));
    // Servers that copy the format each have their own switch.
    let switch = (request.get("thinking").get("type"))
        .or(request.get("enable_thinking"))
        .or(request.get("chat_template_kwargs").get("enable_thinking"))
        .or(request.get("reasoning").get("enabled"));
    Preamble {
        tool_choice: ToolChoice::new(mode, definition(choice).get("name")),
        serial_calls: request.get("parallel_tool_calls").raw() == "false",
        thinking: Thinking::new(switch.or(effort)),
        ..Preamble::default()
    }
}

pub(super) fn tool(node: Json<'_>) -> Tool<'_> {
    let (kind, own) = (node.get("type"), definition(node));
    match &*kind.text() {
        "" | "function" => Tool::function(own, own.get("parameters")),
        "custom" => Tool { kind: ToolKind::Freeform, ..Tool::function(own, own.get("format")) },
        _ => Tool::built_in(node, kind),
    }
}

/// Chat Completions nests what Responses puts beside the `type`.
pub(super) fn definition(node: Json<'_>) -> Json<'_> {
    node.get("function").or(node.get("custom")).or(node)
}

pub(super) fn part(part: Json<'_>) -> Result<Kind<'_>, Invalid> {
    Ok(match &*part.get("type").text() {
        "text" | "input_text" | "output_text" => Kind::text(part, "text")?,
        "refusal" => Kind::text(part, "refusal")?,
        "image_url" | "input_image" | "computer_screenshot" => {
            let image = part.get("image_url");
            let detail = image.get("detail").or(part.get("detail"));
            Kind::Media(Media { detail, ..Media::new(MediaKind::Image, url(image)) })
        }
        "file" | "input_file" => {
            let source = Source::of_data(part.get("file").or(part).get("file_data"));
            Kind::Media(Media { detail: part.get("detail"), ..Media::new(MediaKind::Document, source) })
        }
        "input_audio" => {
            let audio = part.get("input_audio").or(part.get("audio_url"));
            Kind::media(MediaKind::Audio, Source::of_data(audio.get("data").or(audio)))
        }
        // The rest come from servers that copy the format.
        "document_url" => Kind::media(MediaKind::Document, url(part.get("document_url"))),
        "audio_url" => Kind::media(MediaKind::Audio, url(part.get("audio_url"))),
        "video_url" => Kind::media(MediaKind::Video, url(part.get("video_url"))),
        "thinking" => Kind::attached_reasoning(part.get("thinking"), Json::default()),
        _ => Kind::Unknown,
    })
}

fn url(holder: Json<'_>) -> Source<'_> {
    Source::of_url(holder.get("url").or(holder))
}
