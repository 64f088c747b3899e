//! A conversation in no provider's format.

use serde_json::Value;

/// Instructions, tools and a history.
#[derive(Clone, Debug, Default)]
pub struct Conversation {
    /// The system prompt.
    pub system: Option<String>,
    /// The tools on offer.
    pub tools: Vec<Tool>,
    /// The history.
    pub messages: Vec<Message>,
}

impl Conversation {
    /// The lengths that the history had each time the model was called.
    pub fn call_points(&self) -> impl Iterator<Item = usize> {
        (1..=self.messages.len())
            .filter(|&len| self.messages.get(len).is_none_or(|next| next.role == Role::Assistant))
    }

    /// The conversation as it stood after `len` messages.
    pub fn up_to(&self, len: usize) -> Self {
        Self {
            system: self.system.clone(),
            tools: self.tools.clone(),
            messages: self.messages[..len].to_vec(),
        }
    }
}

/// A tool definition.
#[derive(Clone, Debug)]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
}

/// Who speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The application.
    System,
    /// The user, or the tools: a user message may open with results.
    User,
    /// The model.
    Assistant,
}

/// One message. A format may spread it over several entries of its history.
#[derive(Clone, Debug)]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What is said, in order.
    pub parts: Vec<Part>,
    /// Write a list of blocks even where a plain string would do.
    pub as_blocks: bool,
    /// End on a cache marker, in formats that have them.
    pub cached: bool,
    /// Carry a field that no provider defines.
    pub unknown_field: bool,
}

impl Message {
    /// A message in its plainest spelling.
    pub fn new(role: Role, parts: Vec<Part>) -> Self {
        Self { role, parts, as_blocks: false, cached: false, unknown_field: false }
    }

    /// Its text parts.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(&**text) } else { None })
    }

    /// Its images, without those inside results.
    pub fn images(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| if let Part::Image(data) = part { Some(&**data) } else { None })
    }

    /// Its reasoning.
    pub fn thinking(&self) -> Option<&str> {
        self.parts.iter().find_map(|part| if let Part::Thinking(text) = part { Some(&**text) } else { None })
    }

    /// Its tool calls.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.parts.iter().filter_map(|part| if let Part::Call(call) = part { Some(call) } else { None })
    }

    /// Its tool results.
    pub fn results(&self) -> impl Iterator<Item = &ToolResult> {
        self.parts.iter().filter_map(|part| if let Part::Result(result) = part { Some(result) } else { None })
    }
}

/// A piece of a message.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// Text.
    Text(String),
    /// A PNG in base64.
    Image(String),
    /// The model's reasoning.
    Thinking(String),
    /// A call to a tool.
    Call(Call),
    /// What a tool returned.
    Result(ToolResult),
}

/// A call to a tool.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Unique within its step, and perhaps no further.
    pub id: String,
    /// The tool.
    pub name: String,
    /// The arguments.
    pub arguments: Value,
}

/// What a tool returned.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    /// The call that it answers.
    pub id: String,
    /// The tool. Empty when read from a format that does not repeat it.
    pub name: String,
    /// The output.
    pub text: String,
    /// PNGs in base64. Formats whose results hold only text leave them out.
    pub images: Vec<String>,
}
