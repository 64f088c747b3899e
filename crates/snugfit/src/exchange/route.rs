use crate::Format;

/// What a URL's path says about the body sent to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// The wire format.
    pub format: Format,
    /// The model, if the path names it. A name in the body comes first.
    pub model: Option<String>,
}

impl Route {
    /// `None` if a POST to `path` is no call to a model, and should pass untouched.
    pub fn of(path: &str) -> Option<Self> {
        let path = path.split('?').next()?.trim_end_matches('/');
        let (parent, action) = path.rsplit_once('/')?;
        let after = |marker: &str| parent.split_once(marker).map(|(_, rest)| decode(rest));
        let (format, model) = match action {
            "completions" if parent.ends_with("/chat") => {
                let deployment =
                    after("/deployments/").and_then(|rest| Some(rest.strip_suffix("/chat")?.to_owned()));
                (Format::OpenAiChat, deployment)
            }
            "responses" => (Format::OpenAiResponses, None),
            // OpenAI's threads have `messages` too.
            "messages" if !parent.contains("/threads/") => (Format::Anthropic, None),
            "chat" if parent.ends_with("/api") => (Format::Ollama, None),
            "converse" | "converse-stream" => (Format::BedrockConverse, Some(after("/model/")?)),
            "invoke" | "invoke-with-response-stream" => {
                let model = after("/model/")?;
                (native_format(&model)?, Some(model))
            }
            _ => return Self::of_google(&decode(path)),
        };
        Some(Self { format, model })
    }

    /// Google's paths end in `models/NAME:method`. On Vertex, all from `projects/` is the model's name.
    fn of_google(path: &str) -> Option<Self> {
        let (resource, method) = path.rsplit_once(':')?;
        let format = match method {
            "generateContent" | "streamGenerateContent" => Format::Gemini,
            "rawPredict" | "streamRawPredict" if resource.contains("/anthropic/models/claude") => {
                Format::Anthropic
            }
            _ => return None,
        };
        let start = ["projects/", "publishers/", "models/"].iter().find_map(|start| resource.find(start));
        Some(Self { format, model: start.map(|start| resource[start..].to_owned()) })
    }
}

/// The format that a model takes at Bedrock's `/invoke`. Nova's models for media have bodies of their own.
fn native_format(model: &str) -> Option<Format> {
    let is_for_text =
        |name: &str| name.split('-').any(|word| ["micro", "lite", "pro", "premier"].contains(&word));
    match model.split_once("amazon.nova") {
        Some((_, name)) => is_for_text(name).then_some(Format::BedrockConverse),
        None => model.contains("anthropic.claude").then_some(Format::Anthropic),
    }
}

fn decode(path: &str) -> String {
    percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_give_the_format_and_the_model() {
        let vertex = "projects/p/locations/us/publishers/anthropic/models/claude-opus-4-6";
        let routes = [
            ("/v1/chat/completions", Format::OpenAiChat, None),
            ("/openai/deployments/gpt-4o/chat/completions?api-version=1", Format::OpenAiChat, Some("gpt-4o")),
            ("/v1/responses", Format::OpenAiResponses, None),
            ("/v1/messages?beta=true", Format::Anthropic, None),
            (
                "/model/amazon.nova-2-lite-v1:0/invoke",
                Format::BedrockConverse,
                Some("amazon.nova-2-lite-v1:0"),
            ),
            ("/model/anthropic.claude-v2/invoke", Format::Anthropic, Some("anthropic.claude-v2")),
            ("/api/chat", Format::Ollama, None),
            (
                "/model/us.amazon.nova-pro-v1%3A0/converse-stream",
                Format::BedrockConverse,
                Some("us.amazon.nova-pro-v1:0"),
            ),
            (
                "/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse",
                Format::Gemini,
                Some("models/gemini-2.5-pro"),
            ),
            (&format!("/v1/{vertex}:rawPredict"), Format::Anthropic, Some(vertex)),
        ];
        for (path, format, model) in routes {
            assert_eq!(Route::of(path), Some(Route { format, model: model.map(Into::into) }), "{path}");
        }
        let others = [
            "/v1/completions",
            "/v1/messages/count_tokens",
            "/v1/threads/t/messages",
            "/v1/responses/compact",
            "/v1beta/models/x:countTokens",
            "/model/amazon.titan/invoke",
            "/model/amazon.nova-canvas-v1:0/invoke",
            "",
        ];
        assert_eq!(others.map(Route::of), [const { None }; 8]);
    }
}
