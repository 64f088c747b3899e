use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, IgnoredAny};
use snugfit_tokens::TokenizerFile;

use crate::json::{Document, Json};
use crate::{FindingKind, Format, Invalid, InvalidKind, MAX_BODY_BYTES, ModelOverride, Passage, Policy};

const NAMES: &str = "budget, window, model, models, max_bytes, max_images, format, strict, \
    cut_user_input, pin, passages, stop_after, result_share, history_share, quote_share, passage_reserve, \
    expected_totals, fail_on, never_clear, drop_reminders and summary_tokens";
const SHARE: &str = "a share from 0 to 1";

/// How to read and fit a request. The defaults take everything from the body.
///
/// A body may carry the same options in a top-level `"snugfit"` object. Those win over these.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// The most input tokens allowed. Without it, the budget follows from the window.
    pub budget: Option<u64>,
    /// The model's context window, of which some is kept for the reply.
    pub window: Option<u64>,
    /// The model to count for, in place of the one that the body names. The body keeps its own.
    pub model: Option<String>,
    /// The caller's own facts about models, by name. They win over the catalogue.
    pub models: BTreeMap<String, ModelOverride>,
    /// The tokenizer to count text with, in place of the model's. A body cannot set it.
    pub tokenizer: Option<TokenizerFile>,
    /// The most bytes in the body, in place of the provider's limit.
    pub max_bytes: Option<u64>,
    /// The most images in the request, in place of the provider's limit.
    pub max_images: Option<u64>,
    /// The wire format. Without it, the format is recognised from the body.
    pub format: Option<Format>,
    /// Cut nothing, and refuse a request that does not fit.
    pub strict: bool,
    /// As a last resort, cut the middle of the latest user message.
    pub cut_user_input: bool,
    /// Positions in the history, from 0, that stay as they are, each with its whole step.
    pub pin: Vec<usize>,
    /// Retrieved text to place ahead of the question. An empty list still keeps their reserve, so
    /// that a turn without passages cuts the history where the others do.
    pub passages: Option<Vec<Passage>>,
    /// How many rows a tool's result should have, by the id of its call or else the tool's name.
    pub expected_totals: BTreeMap<String, u64>,
    /// The kinds of finding on which `fit` rejects the request.
    pub fail_on: Vec<FindingKind>,
    /// How far snugfit may go, and how it shares out the budget.
    pub policy: Policy,
    /// The caller keeps [`Fitted::outputs`](crate::Fitted::outputs), so markers name handles if the
    /// request offers the `read_more` tool. No body can set this.
    pub has_store: bool,
}

impl Options {
    /// The defaults, with a budget of input tokens.
    pub fn with_budget(budget: u64) -> Self {
        Self { budget: Some(budget), ..Self::default() }
    }

    /// These options, overridden by those in a JSON object. A null leaves an option as it is.
    ///
    /// # Errors
    /// If the text is not an object, or names an unknown option, or gives a value of the wrong kind.
    pub fn overridden_by(mut self, json: &str) -> Result<Self, Invalid> {
        let document = Document::parse(json).filter(|document| document.root().is_object());
        let document = document.ok_or_else(|| fault("expected an object of options"))?;
        for (name, value) in document.root().members().filter(|(_, value)| !value.is_null()) {
            let name = name.text();
            self.set(&name, value).map_err(|error| error.within(name))?;
        }
        Ok(self)
    }

    /// Checks what the types cannot, for a history of `entries`.
    pub(crate) fn check(&self, entries: usize) -> Result<(), Invalid> {
        if let Some(pin) = self.pin.iter().find(|&&pin| pin >= entries) {
            let why = format!("there is no position {pin} in a history of {entries}; positions count from 0");
            return Err(fault(why).within("pin"));
        }
        self.check_fail_on().map_err(|error| error.within("fail_on"))?;
        let policy = &self.policy;
        let shares = [
            ("result_share", policy.result_share),
            ("history_share", policy.history_share),
            ("quote_share", policy.quote_share),
            ("passage_reserve", policy.passage_reserve),
        ];
        match shares.into_iter().find(|(_, share)| !(0.0..=1.0).contains(share)) {
            Some((name, _)) => Err(fault(format!("expected {SHARE}")).within(name)),
            None => Ok(()),
        }
    }

    fn check_fail_on(&self) -> Result<(), Invalid> {
        match self.fail_on.iter().find(|&&kind| !FindingKind::stoppable().any(|other| other == kind)) {
            Some(kind) => Err(fault(format!("only a reply shows {kind}; expected {}", stoppable_kinds()))),
            None => Ok(()),
        }
    }

    fn add_models(&mut self, models: Json<'_>) -> Result<(), Invalid> {
        const FACTS: &str = "an object with any of `like` (a model's name), and `window`, `input_cap` and \
                             `output_limit` (whole numbers of tokens)";
        if !models.is_object() {
            return Err(fault("expected an object whose keys are models' names"));
        }
        for (name, facts) in models.members() {
            let name = name.text();
            let facts = read(facts, FACTS).map_err(|error| error.within(&name))?;
            self.models.insert(name.into_owned(), facts);
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: Json<'_>) -> Result<(), Invalid> {
        const TOKENS: &str = "a whole number of tokens";
        const FLAG: &str = "true or false";
        match name {
            "budget" => self.budget = read(value, TOKENS)?,
            "window" => self.window = read(value, TOKENS)?,
            "model" => self.model = read(value, "a model's name")?,
            "models" => self.add_models(value)?,
            "max_bytes" => self.max_bytes = read(value, "a whole number of bytes")?,
            "max_images" => self.max_images = read(value, "a whole number of images")?,
            "format" => self.format = Some(value.text().parse()?),
            "strict" => self.strict = read(value, FLAG)?,
            "cut_user_input" => self.cut_user_input = read(value, FLAG)?,
            "pin" => self.pin = read(value, "an array of positions in the history, from 0")?,
            "passages" => self.passages = Some(passages(value)?),
            "expected_totals" => {
                self.expected_totals = read(value, "an object of row counts, by call id or tool name")?;
            }
            "fail_on" => {
                self.fail_on = read(value, &stoppable_kinds())?;
                self.check_fail_on()?;
            }
            "stop_after" => self.policy.stop_after = read(value, "cap, passages, history or user_input")?,
            "result_share" => self.policy.result_share = read(value, SHARE)?,
            "history_share" => self.policy.history_share = read(value, SHARE)?,
            "quote_share" => self.policy.quote_share = read(value, SHARE)?,
            "passage_reserve" => self.policy.passage_reserve = read(value, SHARE)?,
            "never_clear" => self.policy.never_clear = read(value, "an array of tools' names")?,
            "drop_reminders" => self.policy.drop_reminders = read(value, FLAG)?,
            "summary_tokens" => self.policy.summary_tokens = read(value, TOKENS)?,
            _ => return Err(fault(format!("unknown option; the options are {NAMES}"))),
        }
        Ok(())
    }
}

impl Passage {
    /// Reads a JSON array of passages, as the `passages` option takes it.
    ///
    /// # Errors
    /// If it is anything else, or is over [`MAX_BODY_BYTES`].
    pub fn list_from_json(json: impl AsRef<[u8]>) -> Result<Vec<Self>, Invalid> {
        if json.as_ref().len() > MAX_BODY_BYTES {
            return Err(fault(format!("the passages are over {} MiB", MAX_BODY_BYTES >> 20)));
        }
        let text = str::from_utf8(json.as_ref()).map_err(|error| fault(error.to_string()))?;
        serde_json::from_str::<IgnoredAny>(text).map_err(|error| fault(format!("not JSON: {error}")))?;
        passages(Document::parse(text).ok_or_else(|| fault("expected an array of passages"))?.root())
    }
}

fn passages(list: Json<'_>) -> Result<Vec<Passage>, Invalid> {
    if !list.is_array() {
        return Err(fault("expected an array of passages"));
    }
    let located =
        |(position, value)| passage(value).map_err(|error| error.within(format_args!("[{position}]")));
    list.elements().enumerate().map(located).collect()
}

fn passage(value: Json<'_>) -> Result<Passage, Invalid> {
    let text = value.get("text").or(value);
    if !text.is_string() {
        return Err(fault("expected a string, or an object with a string as its `text`"));
    }
    let mut passage = Passage { text: text.text().into_owned(), ..Passage::default() };
    for (name, value) in value.members().filter(|(_, value)| !value.is_null()) {
        match &*name.text() {
            "text" => {}
            "score" => passage.score = read(value, "a number").map_err(|error| error.within("score"))?,
            "id" => passage.id = Some(value.text_or_raw().into_owned()),
            "source" => passage.source = Some(value.text_or_raw().into_owned()),
            name => return Err(fault("unknown field; a passage has text, score, id and source").within(name)),
        }
    }
    Ok(passage)
}

fn read<T: DeserializeOwned>(value: Json<'_>, expected: &str) -> Result<T, Invalid> {
    serde_json::from_str(value.raw()).map_err(|_| fault(format!("expected {expected}")))
}

fn stoppable_kinds() -> String {
    let kinds: Vec<_> = FindingKind::stoppable().map(FindingKind::name).collect();
    format!("an array with any of {}", kinds.join(", "))
}

fn fault(why: impl Into<String>) -> Invalid {
    Invalid::new(InvalidKind::Option, "", why)
}
