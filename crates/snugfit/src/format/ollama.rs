//! Ollama's native `/api/chat`. Content is always one string, with images beside it.

use super::scanned::{
    self, Kind, Media, MediaKind, Message, Part, Preamble, ResponseSchema, Role, Source, Thinking, list,
    parts,
};
use super::{Wire, openai, openai_chat};
use crate::Invalid;
use crate::json::Json;

pub(super) struct Ollama;

impl Wire for Ollama {
    fn preamble<'a>(&self, request: Json<'a>) -> Result<Preamble<'a>, Invalid> {
        let options = request.get("options");
        Ok(Preamble {
            tools: list(request, "tools")?.map(openai::tool).collect(),
            response_schema: ResponseSchema::bare(request.get("format")).filter(|it| it.schema.is_object()),
            thinking: Thinking::new(request.get("think")),
            max_output: options.get("num_predict").as_u64(),
            served_window: options.get("num_ctx").as_u64().filter(|&window| window > 0),
            ..Preamble::default()
        })
    }

    fn message<'a>(&self, entry: Json<'a>) -> Result<Message<'a>, Invalid> {
        // Ids and names are optional on both sides, so results answer calls by their order.
        let no_id = Json::default();
        let role = scanned::role(entry)?;
        let mut parts = parts(entry, "content", openai::part)?;
        parts.extend(list(entry, "images")?.map(|image| {
            let media = Media::new(MediaKind::Image, Source::of_data(image));
            Part::new(image, Kind::Media(Media { attached: true, ..media }))
        }));
        if role == Role::Tool {
            parts = vec![Part::new(entry, Kind::result(no_id, parts))];
        }
        if role == Role::Assistant {
            let thinking = |text| Part::new(text, Kind::attached_reasoning(text, Json::default()));
            parts.extend(entry.get("thinking").present().map(thinking));
            parts.extend(list(entry, "tool_calls")?.map(|node| openai_chat::call(node, no_id)));
        }
        Ok(Message::new(role, entry.get("content"), parts))
    }
}
