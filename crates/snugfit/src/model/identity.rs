//! What a model's id says: its family, version and tier, and what follows from those.

use snugfit_tokens::Tokenizer;

use super::{Family, Model, Retention, Tier};

/// The first match wins, so a distilled model such as `deepseek-r1-distill-qwen-32b` gets the family
/// whose vocabulary it uses.
const FAMILIES: &[(Family, &[&str])] = &[
    (Family::Claude, &["claude"]),
    (Family::Gemma, &["gemma"]),
    (Family::Gemini, &["gemini"]),
    (Family::GptOss, &["gpt-oss"]),
    (Family::Qwen, &["qwen", "qwq", "qvq"]),
    (Family::Llama, &["llama"]),
    (Family::DeepSeek, &["deepseek"]),
    (Family::Mistral, &["stral", "mixtral", "pixtral", "voxtral"]),
    (Family::Kimi, &["kimi", "moonshot"]),
    (Family::Glm, &["glm"]),
    (Family::MiniMax, &["minimax"]),
];

const OPENAI_STARTS: &[&str] = &[
    "gpt-audio",
    "gpt-chat",
    "gpt-daybreak",
    "gpt-realtime",
    "chatgpt-",
    "chat-latest",
    "codex-",
    "computer-use-",
    "daybreak-",
];

const BEFORE_TEKKEN: &[&str] = &["mixtral", "mistral-7b", "mistral:7b", "mistral-tiny", "codestral-22b"];

const TIERS: &[(Tier, &str)] = &[
    (Tier::Opus, "opus"),
    (Tier::Sonnet, "sonnet"),
    (Tier::Haiku, "haiku"),
    (Tier::Fable, "fable"),
    (Tier::Mythos, "mythos"),
    (Tier::Mini, "mini"),
    (Tier::Nano, "nano"),
    (Tier::FlashLite, "lite"),
    (Tier::Flash, "flash"),
    (Tier::Pro, "pro"),
];

impl Model {
    /// `id` is in lower case, without its host's wrapping.
    pub(super) fn identify(id: &str) -> Self {
        let numbered = |start| id.strip_prefix(start).is_some_and(|rest| rest.starts_with(is_digit));
        let o_series = numbered("o");
        let marked = FAMILIES.iter().find_map(|(family, marks)| {
            marks.iter().find_map(|mark| id.find(mark)).map(|at| (*family, &id[at..]))
        });
        let is_openai =
            o_series || numbered("gpt-") || OPENAI_STARTS.iter().any(|start| id.starts_with(start));
        let (family, rest) = marked.unwrap_or((if is_openai { Family::OpenAi } else { Family::Other }, id));
        let tier = TIERS.iter().find(|(_, name)| words(id).any(|word| word == *name));
        let version = match version(rest) {
            // Azure allows no dot in a name.
            Some((35, 0)) if family == Family::OpenAi => Some((3, 5)),
            version => version,
        };
        let before_4o = id.starts_with("gpt-3") || (id.starts_with("gpt-4") && !id.starts_with("gpt-4o"));
        let cl100k = before_4o && version <= Some((4, 0));
        let model = Self {
            family,
            version,
            tier: tier.map_or(Tier::Plain, |(tier, _)| *tier),
            o_series,
            tokenizer: match family {
                Family::Claude if version.is_none_or(|version| version >= (4, 7)) => Tokenizer::Claude47,
                Family::Claude => Tokenizer::Claude3,
                Family::Gemini | Family::Gemma => Tokenizer::Gemini,
                // Their first generations had small vocabularies, which are not embedded.
                Family::Llama if version.is_some_and(|version| version < (3, 0)) => Tokenizer::O200k,
                Family::Mistral if BEFORE_TEKKEN.iter().any(|name| id.contains(name)) => Tokenizer::O200k,
                Family::Llama => Tokenizer::Llama3,
                Family::Qwen if version >= Some((3, 5)) => Tokenizer::Qwen35,
                Family::Qwen => Tokenizer::Qwen,
                Family::DeepSeek => Tokenizer::DeepSeek,
                Family::Mistral => Tokenizer::Mistral,
                Family::Kimi => Tokenizer::Kimi,
                Family::Glm => Tokenizer::Glm,
                Family::MiniMax => Tokenizer::MiniMax,
                _ if cl100k => Tokenizer::Cl100k,
                _ => Tokenizer::O200k,
            },
            reasoning: Retention::Always,
        };
        Self { reasoning: model.retention(), ..model }
    }

    fn retention(self) -> Retention {
        let always_since = |major, minor| {
            if self.is_since(major, minor) { Retention::Always } else { Retention::CurrentTurn }
        };
        // Binding is enforced by account on some of these, so it is assumed wherever it may be.
        match (self.family, self.tier) {
            (Family::Claude, _) if self.is_since(5, 5) => Retention::BoundToPrefix,
            (Family::Claude, Tier::Fable | Tier::Mythos) if self.is_since(5, 1) => Retention::BoundToPrefix,
            (Family::Claude, Tier::Opus) => always_since(4, 5),
            (Family::Claude, _) => always_since(4, 6),
            (Family::OpenAi, _) if self.o_series => Retention::CurrentTurn,
            (Family::OpenAi, _) => always_since(5, 6),
            (Family::Gemini, _) => always_since(3, 5),
            // The chat template decides, and counting it all is the safe side.
            _ => Retention::Always,
        }
    }
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

fn words(id: &str) -> impl Iterator<Item = &str> {
    id.split(['-', '_', ':', '@', ' '])
}

/// The first number, as in `4o`, `qwen2.5`, `v3p1` or `opus-4-5`, unless it is a size or a date.
fn version(id: &str) -> Option<(u8, u8)> {
    let small = |digits: &str| digits.parse().ok().filter(|_| digits.len() <= 2);
    let number = |text: &str| text.find(|character| !is_digit(character)).unwrap_or(text.len());
    let mut words = words(&id[id.find(is_digit)?..]);
    let word = words.next()?;
    let (major, rest) = word.split_at(number(word));
    if word.ends_with(['b', 'k', 'm']) {
        return None;
    }
    let minor = match rest.strip_prefix(['.', 'p']) {
        Some(rest) => small(&rest[..number(rest)]),
        None => words.next().filter(|next| rest.is_empty() && next.len() == 1).and_then(small),
    };
    Some((small(major)?, minor.unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_family_version_and_tier() {
        for (name, family, version, tier) in [
            ("gpt-4o-mini-2024-07-18", Family::OpenAi, Some((4, 0)), Tier::Mini),
            ("azure/gpt-35-turbo", Family::OpenAi, Some((3, 5)), Tier::Plain),
            ("gpt-5-2025-08-07", Family::OpenAi, Some((5, 0)), Tier::Plain),
            ("o4-mini", Family::OpenAi, Some((4, 0)), Tier::Mini),
            ("us.anthropic.claude-3-5-haiku-20241022-v1:0", Family::Claude, Some((3, 5)), Tier::Haiku),
            ("claude-opus-4@20250514", Family::Claude, Some((4, 0)), Tier::Opus),
            ("models/gemini-2.5-flash-lite", Family::Gemini, Some((2, 5)), Tier::FlashLite),
            ("gemini-pro-latest", Family::Gemini, None, Tier::Pro),
            ("meta.llama3-1-70b-instruct-v1:0", Family::Llama, Some((3, 1)), Tier::Plain),
            ("Qwen/Qwen3-1.7B", Family::Qwen, Some((3, 0)), Tier::Plain),
            ("deepseek-r1-distill-qwen-32b", Family::Qwen, None, Tier::Plain),
            ("accounts/fireworks/models/deepseek-v3p1", Family::DeepSeek, Some((3, 1)), Tier::Plain),
            ("us.deepseek.r1-v1:0", Family::DeepSeek, Some((1, 0)), Tier::Plain),
            ("mixtral-8x7b", Family::Mistral, None, Tier::Plain),
            ("gpt-oss:20b", Family::GptOss, None, Tier::Plain),
            ("MiniMax-M2.5", Family::MiniMax, Some((2, 5)), Tier::Plain),
            ("gpt-j-6b", Family::Other, None, Tier::Plain),
        ] {
            let model = Model::named(Some(name));
            assert_eq!((model.family, model.version, model.tier), (family, version, tier), "{name}");
        }
    }

    #[test]
    fn retention_follows_tier_and_version() {
        for (names, expected) in [
            ("claude-fable-5-1 claude-mythos-5-1 claude-haiku-5-5 claude-opus-6", Retention::BoundToPrefix),
            ("claude-fable-5 claude-opus-4-5 claude-sonnet-4.6 gpt-5.6 gemini-3.5-flash", Retention::Always),
            ("claude-opus-4-1 claude-sonnet-4-5 claude-haiku-4-5 gpt-5.5 o3", Retention::CurrentTurn),
        ] {
            for name in names.split(' ') {
                assert_eq!(Model::named(Some(name)).reasoning, expected, "{name}");
            }
        }
    }
}
