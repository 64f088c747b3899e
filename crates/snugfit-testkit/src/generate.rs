//! Seeded conversations.

use serde_json::json;

use crate::text::Writer;
use crate::{Call, Conversation, Message, Part, Role, Tool, ToolResult};

/// Every generated tool result holds this word, and nothing else does.
pub(crate) const FROM_TOOL: &str = "toolsaid";

/// Anthropic allows four.
const CACHE_MARKERS: u32 = 3;

/// What a generated conversation is like.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// The least and most bytes in what the user or the model says.
    pub speech_bytes: (u32, u32),
    /// The least and most bytes in a tool result.
    pub result_bytes: (u32, u32),
    /// The share of replies that call tools, in percent.
    pub tool_use: u32,
    /// The share of user messages that are pastes as large as the largest results, in percent.
    pub pastes: u32,
    /// The share of messages that a system message follows, in percent.
    pub reminders: u32,
    /// Whether to add images, thinking, cache markers, unknown fields, reused ids and awkward text.
    pub oddities: bool,
}

impl Profile {
    /// Every feature, and sizes over three orders of magnitude.
    pub const WILD: Self = Self {
        speech_bytes: (8, 500),
        result_bytes: (8, 16_000),
        tool_use: 65,
        pastes: 8,
        reminders: 5,
        oddities: true,
    };
    /// Every feature that can go on for ever, in small messages.
    pub const STEADY: Self =
        Self { speech_bytes: (8, 250), result_bytes: (16, 600), pastes: 0, reminders: 0, ..Self::WILD };
    /// A coding agent at work: prose, code, logs and JSON of a few hundred bytes to a few kilobytes.
    pub const AGENT: Self = Self {
        speech_bytes: (100, 1000),
        result_bytes: (300, 6000),
        tool_use: 80,
        pastes: 0,
        reminders: 0,
        oddities: false,
    };
    /// A chat of one-sentence messages.
    pub const CHAT: Self = Self { speech_bytes: (16, 60), tool_use: 0, ..Self::AGENT };
}

/// Makes a valid conversation, turn by turn. The same seed gives the same conversation.
pub struct Generator {
    writer: Writer,
    profile: Profile,
    tools: Vec<Tool>,
    reuses_ids: bool,
    thinks: bool,
    cache_markers: u32,
    serial: u32,
}

impl Generator {
    /// Starts a generator.
    pub fn new(seed: u64, profile: Profile) -> Self {
        let mut writer = Writer::new(seed);
        let tool_count = if profile.tool_use == 0 { 0 } else { writer.rng.u32(1..4) };
        let tools = (0..tool_count)
            .map(|index| Tool {
                name: format!("{}_{index}", writer.name()),
                description: writer.prose(40),
                schema: json!({"type": "object", "properties": {"query": {"type": "string"}}}),
            })
            .collect();
        let (reuses_ids, thinks) =
            (profile.oddities && writer.chance(30), profile.oddities && writer.chance(40));
        Self { writer, profile, tools, reuses_ids, thinks, cache_markers: 0, serial: 0 }
    }

    /// An opening and `turns` more turns.
    pub fn conversation(&mut self, turns: usize) -> Conversation {
        let system = (!self.odd(20)).then(|| self.speech("rules"));
        let parts = self.user_parts();
        let mut messages = vec![self.message(Role::User, parts)];
        messages.extend((0..turns).flat_map(|_| self.turn()));
        Conversation { system, tools: self.tools.clone(), messages }
    }

    /// What is added between two calls to the model: its reply, then results or the user's answer.
    pub fn turn(&mut self) -> Vec<Message> {
        let call_count = match self.writer.chance(self.profile.tool_use) {
            true if self.writer.chance(25) => self.writer.rng.u32(2..5),
            uses_tools => uses_tools.into(),
        };
        let calls: Vec<Call> = (0..call_count).map(|index| self.call(index)).collect();

        let mut answer: Vec<Part> = calls.iter().map(|call| self.result(call)).collect();
        if calls.is_empty() || self.odd(6) {
            answer.extend(self.user_parts());
        }

        let mut reply = Vec::new();
        if self.thinks {
            reply.push(Part::Thinking(self.speech("thought")));
        }
        if calls.is_empty() || self.writer.chance(50) {
            reply.push(Part::Text(self.speech("reply")));
        }
        reply.extend(calls.into_iter().map(Part::Call));

        let mut turn = vec![self.message(Role::Assistant, reply), self.message(Role::User, answer)];
        if self.writer.chance(self.profile.reminders) {
            turn.push(Message::new(Role::System, vec![Part::Text(self.speech("reminder"))]));
        }
        turn
    }

    fn odd(&mut self, percent: u32) -> bool {
        self.profile.oddities && self.writer.chance(percent)
    }

    /// A word that occurs once in the conversation, by which the checker tells similar texts apart.
    fn tag(&mut self, kind: &str) -> String {
        self.serial += 1;
        format!("{kind}{}:", self.serial)
    }

    fn message(&mut self, role: Role, parts: Vec<Part>) -> Message {
        let cached = self.cache_markers < CACHE_MARKERS && self.odd(8);
        self.cache_markers += u32::from(cached);
        Message { role, parts, as_blocks: self.odd(30), cached, unknown_field: self.odd(10) }
    }

    fn speech(&mut self, kind: &str) -> String {
        let bytes = self.writer.size(self.profile.speech_bytes.0, self.profile.speech_bytes.1);
        let text = if self.odd(15) { self.writer.awkward(bytes) } else { self.writer.prose(bytes) };
        format!("{} {text}", self.tag(kind))
    }

    fn user_parts(&mut self) -> Vec<Part> {
        let mut text = self.speech("ask");
        if self.writer.chance(self.profile.pastes) {
            let most = self.profile.result_bytes.1;
            let bytes = self.writer.size(most / 4, most);
            text += &self.document(bytes);
        }
        let mut parts = vec![Part::Text(text)];
        if self.odd(8) {
            parts.push(Part::Image(self.writer.png()));
        }
        if self.odd(8) {
            parts.push(Part::Text(self.speech("ask")));
        }
        parts
    }

    fn call(&mut self, index: u32) -> Call {
        let id =
            if self.reuses_ids { format!("call_{index}") } else { format!("call_{}", self.writer.blob(12)) };
        let name = self.tools[self.writer.rng.u32(..self.tools.len() as u32) as usize].name.clone();
        let query = format!("{} {}", self.tag("query"), self.writer.prose(10));
        Call { id, name, arguments: json!({"query": query}) }
    }

    fn result(&mut self, call: &Call) -> Part {
        let bytes = self.writer.size(self.profile.result_bytes.0, self.profile.result_bytes.1);
        let tag = self.tag(FROM_TOOL);
        let text = match self.writer.chance(30) {
            true => self.writer.json(bytes, &tag),
            false => format!("{tag} {}", self.document(bytes)),
        };
        let images = self.odd(6).then(|| self.writer.png()).into_iter().collect();
        Part::Result(ToolResult { id: call.id.clone(), name: call.name.clone(), text, images })
    }

    fn document(&mut self, bytes: usize) -> String {
        match self.writer.rng.u32(..if self.profile.oddities { 6 } else { 3 }) {
            0 => self.writer.prose(bytes),
            1 => self.writer.code(bytes),
            2 => self.writer.log(bytes),
            3 => self.writer.cjk(bytes),
            4 => self.writer.blob(bytes),
            _ => self.writer.awkward(bytes),
        }
    }
}
