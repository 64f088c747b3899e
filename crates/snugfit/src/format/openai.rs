//! What OpenAI's two formats share: their content parts.

use super::scanned::{Kind, Media, MediaKind, Reasoning, Source};
use crate::Invalid;
use crate::json::Json;

pub(super) fn part(part: Json<'_>) -> Result<Kind<'_>, Invalid> {
    Ok(match &*part.get("type").text() {
        "text" | "input_text" | "output_text" => Kind::text(part, "text")?,
        "refusal" => Kind::text(part, "refusal")?,
        "image_url" | "input_image" | "computer_screenshot" => {
            let image = part.get("image_url");
            let detail = image.get("detail").or(part.get("detail"));
            Kind::Media(Media { kind: MediaKind::Image, source: url(image), detail, attached: false })
        }
        "file" | "input_file" => {
            Kind::media(MediaKind::Document, Source::of_data(part.get("file").or(part).get("file_data")))
        }
        "input_audio" => {
            let audio = part.get("input_audio");
            Kind::media(MediaKind::Audio, Source::of_data(audio.get("data").or(audio)))
        }
        // The rest come from servers that copy the format.
        "document_url" => Kind::media(MediaKind::Document, url(part.get("document_url"))),
        "audio_url" => Kind::media(MediaKind::Audio, url(part.get("audio_url"))),
        "video_url" => Kind::media(MediaKind::Video, url(part.get("video_url"))),
        "thinking" => Kind::Reasoning(Reasoning {
            text: part.get("thinking"),
            hidden: Json::default(),
            removable: false,
        }),
        _ => Kind::Unknown,
    })
}

fn url(holder: Json<'_>) -> Source<'_> {
    Source::of_url(holder.get("url").or(holder))
}
