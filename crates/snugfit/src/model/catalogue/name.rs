//! Takes a model's name as people write it apart into its host and its own id.

/// Who serves a model, as far as its name says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Host {
    Unnamed,
    /// The user's own server, which chooses its own window.
    Local,
    /// A provider, as the table spells it.
    Named(&'static str),
}

impl Host {
    pub const BEDROCK: Self = Self::Named("bedrock");
    pub const OPENROUTER: Self = Self::Named("openrouter");
    pub const VERTEX: Self = Self::Named("vertex");

    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Unnamed => None,
            Self::Local => Some("local"),
            Self::Named(name) => Some(name),
        }
    }
}

/// What a name may start with, before a slash or a colon. Makers are absent: `deepseek/…` and
/// `openai/…` are also how other hosts name those makers' models.
const HOSTS: &[(Host, &[&str])] = &[
    (Host::Local, &["ollama", "ollama_chat", "lm_studio", "lmstudio", "vllm", "hosted_vllm"]),
    (Host::Local, &["llamacpp", "llama.cpp", "llamafile", "sglang", "hf.co", "mlx-community"]),
    (Host::BEDROCK, &["bedrock", "bedrock_converse", "amazon-bedrock", "arn"]),
    (Host::OPENROUTER, &["openrouter"]),
    (Host::VERTEX, &["vertex", "vertex_ai", "google-vertex", "projects", "publishers"]),
    (Host::Named("azure"), &["azure", "azure_ai"]),
    (Host::Named("cerebras"), &["cerebras"]),
    (Host::Named("copilot"), &["copilot", "github_copilot", "github-copilot"]),
    (Host::Named("dashscope"), &["dashscope"]),
    (Host::Named("deepinfra"), &["deepinfra"]),
    (Host::Named("fireworks"), &["fireworks", "fireworks_ai", "fireworks-ai", "accounts"]),
    (Host::Named("groq"), &["groq"]),
    (Host::Named("nebius"), &["nebius"]),
    (OLLAMA_CLOUD, &["ollama-cloud"]),
    (Host::Named("together"), &["together", "together_ai", "togetherai"]),
];
const OLLAMA_CLOUD: Host = Host::Named("ollama-cloud");

/// Makers, as some frameworks put them before a colon.
const MAKERS: &[&str] = &["openai", "anthropic", "google", "google-gla", "google_genai", "xai"];

const BEDROCK_VENDORS: &str = "ai21 amazon anthropic cohere deepseek google meta minimax mistral moonshot moonshotai nvidia openai \
     qwen writer xai zai";

/// OpenRouter's tags that choose a route and leave the model as it is.
const ROUTING_TAGS: &[&str] = &["nitro", "floor", "online", "exacto"];
/// Its tags for offers that have their own limits.
const OFFER_TAGS: &[&str] = &["free", "thinking", "extended", "batch"];

#[derive(Debug)]
pub(crate) struct Name {
    pub host: Host,
    /// In lower case, without path, region, vendor or fine-tune.
    pub id: String,
    pub is_fine_tune: bool,
}

impl Name {
    pub fn parse(written: &str) -> Self {
        let name = written.trim().to_lowercase();
        let (start, rest) = name.split_once(['/', ':']).unwrap_or_default();
        let named = HOSTS.iter().find(|(_, starts)| starts.contains(&start)).map(|(host, _)| *host);
        let path = if named.is_some() || MAKERS.contains(&start) { rest } else { &name };
        let last = path.rsplit('/').next().unwrap_or_default();
        let base = fine_tune_base(last);
        let (implied, id) = unwrap(base.unwrap_or(last));
        let host = match named {
            Some(Host::Local) if implied == OLLAMA_CLOUD => implied,
            named => named.unwrap_or(implied),
        };
        Self { host, id, is_fine_tune: base.is_some() }
    }

    /// The id as the table spells it, where `4.5`, `4-5` and `4p5` are one.
    pub fn key(&self) -> String {
        let bytes = self.id.as_bytes();
        let digit_at = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
        let spell = |(at, character): (usize, char)| match character {
            '.' | '_' | ':' | '@' | ' ' => '-',
            'p' if digit_at(at.wrapping_sub(1)) && digit_at(at + 1) => '-',
            other => other,
        };
        self.id.char_indices().map(spell).collect()
    }

    /// The keys that mean this very model, the most exact first.
    pub fn keys(&self) -> Vec<String> {
        let key = self.key();
        // A snapshot or an alias of the model. Four digits are neither: `-0613` often had a smaller window.
        let mut endings = vec!["-20##-##-##", "-20######", "-latest"];
        if key.starts_with("gemini") {
            endings.push("-00#");
        } else if key.starts_with("claude") {
            endings.push("-0");
        }
        let general = endings.iter().find_map(|ending| strip_pattern(&key, ending)).map(str::to_owned);
        [key].into_iter().chain(general).collect()
    }
}

/// The base model in `ft:base:org:suffix:id`, or in Azure's `base.ft-id`.
fn fine_tune_base(id: &str) -> Option<&str> {
    let on_azure = || id.split_once(".ft-").map(|(base, _)| base);
    id.strip_prefix("ft:").and_then(|rest| rest.split(':').next()).or_else(on_azure)
}

/// The model's own id in the last part of a path, and the host that this spelling implies.
fn unwrap(id: &str) -> (Host, String) {
    if let Some(id) = bedrock_id(id) {
        return (Host::BEDROCK, id);
    }
    let (host, id) = match id.split_once(':') {
        Some((model, tag)) if ROUTING_TAGS.contains(&tag) => (Host::OPENROUTER, model),
        Some((_, tag)) if OFFER_TAGS.contains(&tag) => (Host::OPENROUTER, id),
        Some((model, "cloud")) => (OLLAMA_CLOUD, model),
        Some(_) => id.strip_suffix("-cloud").map_or((Host::Local, id), |id| (OLLAMA_CLOUD, id)),
        None if id.ends_with("gguf") => (Host::Local, id),
        None if id.contains('@') => (Host::VERTEX, id.trim_end_matches("@default")),
        None => (Host::Unnamed, id),
    };
    (host, id.into())
}

/// The model in `[region.]vendor.model[-v1:0]`.
fn bedrock_id(id: &str) -> Option<String> {
    let after_vendor = |id| {
        str::split_once(id, '.')
            .filter(|(vendor, _)| BEDROCK_VENDORS.split(' ').any(|known| known == *vendor))
    };
    let (vendor, model) = after_vendor(id).or_else(|| after_vendor(id.split_once('.')?.1))?;
    let model =
        ["-v#:#", "-#:#", "-v1"].iter().find_map(|ending| strip_pattern(model, ending)).unwrap_or(model);
    Some(if vendor == "deepseek" { format!("deepseek-{model}") } else { model.into() })
}

/// `text` without an ending in which `#` stands for any digit.
fn strip_pattern<'a>(text: &'a str, pattern: &str) -> Option<&'a str> {
    let (rest, ending) = text.split_at_checked(text.len().checked_sub(pattern.len())?)?;
    let matches =
        |(wanted, found): (u8, u8)| if wanted == b'#' { found.is_ascii_digit() } else { wanted == found };
    pattern.bytes().zip(ending.bytes()).all(matches).then_some(rest)
}
