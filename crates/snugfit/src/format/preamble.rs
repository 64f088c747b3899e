//! What lies outside the history, in terms that every format shares.

use super::scanned::Part;
use crate::json::Json;
use crate::model::Retention;

#[derive(Default)]
pub(crate) struct Preamble<'a> {
    pub instructions: Vec<Part<'a>>,
    /// The field that holds `instructions`.
    pub instructions_field: &'static str,
    pub tools: Vec<Tool<'a>>,
    pub tool_choice: ToolChoice<'a>,
    /// Whether the model is told to make one call at a time.
    pub serial_calls: bool,
    pub response_schema: Option<ResponseSchema<'a>>,
    pub thinking: Thinking,
    /// What is to become of earlier reasoning, if the request says.
    pub retention: Option<Retention>,
    /// Whether the model is told how many tokens its whole task may take.
    pub task_budget: bool,
    /// The resolution for media that names none of its own.
    pub media_resolution: Json<'a>,
    /// The most tokens that the reply may have.
    pub max_output: Option<u64>,
    /// The window that the request asks its server for.
    pub served_window: Option<u64>,
    /// Fields that bring in content which the body does not hold.
    pub elsewhere: Vec<&'static str>,
}

/// A tool's definition.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tool<'a> {
    /// All of it.
    pub node: Json<'a>,
    pub kind: ToolKind<'a>,
    pub name: Json<'a>,
    pub description: Json<'a>,
    /// The JSON Schema of its arguments, or a freeform tool's grammar.
    pub schema: Json<'a>,
    pub output_schema: Json<'a>,
    pub examples: Json<'a>,
    /// Whether its schema is sent as JSON Schema to an API that also has a schema type of its own.
    pub passed_through: bool,
    /// Whether the model sees it only once the history has loaded it.
    pub deferred: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum ToolKind<'a> {
    #[default]
    Function,
    /// It takes text, not JSON.
    Freeform,
    /// The provider defines it. The string names it, as in `bash_20250124` or `codeExecution`.
    BuiltIn(Json<'a>),
}

#[derive(Clone, Copy, Default)]
pub(crate) enum ToolChoice<'a> {
    #[default]
    Auto,
    None,
    /// Some tool must be called.
    Required,
    /// The tool of this name must be called.
    Named(Json<'a>),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ResponseSchema<'a> {
    pub name: Json<'a>,
    pub description: Json<'a>,
    /// The schema, or a string of it: see [`Json::unwrapped`].
    pub schema: Json<'a>,
    pub strict: bool,
    /// Whether its schema is sent as JSON Schema to an API that also has a schema type of its own.
    pub passed_through: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Thinking {
    /// The request leaves it to the model's default.
    #[default]
    Unstated,
    Off,
    On,
    /// The model decides on each call.
    Adaptive,
}

impl<'a> Tool<'a> {
    /// A function whose definition has the usual members, with its schema wherever the format puts it.
    pub fn function(node: Json<'a>, schema: Json<'a>) -> Self {
        Self {
            node,
            name: node.get("name"),
            description: node.get("description"),
            schema,
            deferred: node.get("defer_loading").is_true(),
            ..Self::default()
        }
    }

    pub fn built_in(node: Json<'a>, kind: Json<'a>) -> Self {
        Self { kind: ToolKind::BuiltIn(kind), ..Self::function(node, Json::default()) }
    }
}

impl<'a> ToolChoice<'a> {
    /// From the word for a mode, and the name of a tool if there is one.
    pub fn new(mode: Json<'_>, name: Json<'a>) -> Self {
        match &*mode.text().to_ascii_lowercase() {
            "none" => Self::None,
            _ if name.is_string() => Self::Named(name),
            "any" | "required" => Self::Required,
            _ => Self::Auto,
        }
    }
}

impl<'a> ResponseSchema<'a> {
    /// From an object that holds a schema with its name.
    pub fn within(holder: Json<'a>) -> Option<Self> {
        Some(Self {
            name: holder.get("name"),
            description: holder.get("description"),
            schema: holder.get("schema").present()?,
            strict: holder.get("strict").is_true(),
            passed_through: false,
        })
    }

    pub fn bare(schema: Json<'a>) -> Option<Self> {
        Some(Self { schema: schema.present()?, ..Self::default() })
    }
}

impl Thinking {
    /// From a boolean, or a word for a mode or a level of effort.
    pub fn new(setting: Json<'_>) -> Self {
        match &*setting.text_or_raw() {
            "" => Self::Unstated,
            "false" | "disabled" | "none" | "0" => Self::Off,
            "adaptive" | "-1" => Self::Adaptive,
            _ => Self::On,
        }
    }
}
