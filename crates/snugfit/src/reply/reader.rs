//! Follows a reply as it arrives, in constant memory.
//!
//! Providers frame replies as JSON, server-sent events, JSON Lines or binary frames, but the fields
//! that matter are JSON members in all of them. A quote inside a JSON string is escaped, so a model's
//! words cannot pass for one.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::diagnose::{LONGEST_ERROR, errors_in};
use super::{Diagnosis, diagnose};
use crate::Format;

/// Longer than any member that is looked for, so that none is lost between two chunks.
const OVERLAP: usize = 96;

static MEMBERS: LazyLock<Regex> = LazyLock::new(|| {
    let counts = "prompt_tokens|input_tokens|inputTokens|promptTokenCount|prompt_eval_count\
        |cache_read_input_tokens|cache_creation_input_tokens|cacheReadInputTokens|cacheWriteInputTokens\
        |completion_tokens|output_tokens|outputTokens|candidatesTokenCount|thoughtsTokenCount|eval_count";
    let stops = "finish_reason|stop_reason|stopReason|finishReason|done_reason|reason";
    let causes = "length|max_tokens|MAX_TOKENS|max_output_tokens|model_context_window_exceeded|model_length";
    let pattern = format!(r#"(?-u)"(?:{counts})": ?\d{{1,12}}[,}}\s]|"(?:{stops})": ?"(?:{causes})""#);
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Why a reply ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// At the window, or at a limit on output. The reply does not say which.
    Length,
    Window,
}

pub(crate) struct Reader {
    format: Format,
    pub status: u16,
    /// The start of the reply, where an error would be.
    head: Vec<u8>,
    tail: Vec<u8>,
    /// Fresh input, input read from the cache, and input written to it. Streams repeat them, so the last counts.
    input: [u64; 3],
    /// Visible output, and thoughts where they are counted apart.
    output: [u64; 2],
    pub stop: Option<Stop>,
}

impl Reader {
    pub fn new(format: Format, status: u16) -> Self {
        Self { format, status, head: Vec::new(), tail: Vec::new(), input: [0; 3], output: [0; 2], stop: None }
    }

    pub fn feed(&mut self, chunk: &[u8]) {
        self.head.extend(chunk.iter().take(LONGEST_ERROR - self.head.len()));
        let mut seam = std::mem::take(&mut self.tail);
        seam.extend(chunk.iter().take(OVERLAP));
        self.read_members(&seam);
        let last = if chunk.len() > OVERLAP {
            self.read_members(chunk);
            chunk
        } else {
            &seam
        };
        self.tail = last[last.len().saturating_sub(OVERLAP)..].to_vec();
    }

    fn read_members(&mut self, bytes: &[u8]) {
        let adds_cache = matches!(self.format, Format::Anthropic | Format::BedrockConverse);
        for found in MEMBERS.find_iter(bytes) {
            let member = String::from_utf8_lossy(found.as_bytes());
            let Some((name, value)) = member[1..].split_once("\":") else { continue };
            let Ok(count) = value[..value.len() - 1].trim().parse::<u64>() else {
                let at_window = value.contains("model_");
                self.stop = Some(if at_window { Stop::Window } else { Stop::Length });
                continue;
            };
            let slot = match name {
                "cache_read_input_tokens" | "cacheReadInputTokens" if adds_cache => &mut self.input[1],
                "cache_creation_input_tokens" | "cacheWriteInputTokens" if adds_cache => &mut self.input[2],
                _ if name.starts_with("cache") => continue,
                _ if name.starts_with("prompt") || name.starts_with("input") => &mut self.input[0],
                "thoughtsTokenCount" => &mut self.output[1],
                _ => &mut self.output[0],
            };
            // A zero is a placeholder, or belongs to a tool that was not used.
            if count > 0 {
                *slot = count;
            }
        }
    }

    /// The input tokens that the provider counted, cached ones included.
    pub fn input_tokens(&self) -> Option<u64> {
        Some(self.input.iter().sum()).filter(|&tokens| tokens > 0)
    }

    pub fn output_tokens(&self) -> u64 {
        self.output.iter().sum()
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Whether all that could show an error has been read.
    pub fn has_whole_head(&self) -> bool {
        self.head.len() == LONGEST_ERROR
    }

    /// Whether a stream has gone past the events that only announce a response.
    pub fn has_begun(&self) -> bool {
        const ANNOUNCEMENTS: [&str; 3] =
            ["response.created\"", "response.in_progress\"", "response.queued\""];
        let head = String::from_utf8_lossy(&self.head);
        let mut events =
            head.split_inclusive('\n').filter(|line| line.starts_with("data:") && line.ends_with('\n'));
        events.any(|event| !ANNOUNCEMENTS.iter().any(|announcement| event.contains(announcement)))
    }

    /// The error in what has been read, if there is one.
    pub fn error(&self) -> Option<Diagnosis> {
        let head = String::from_utf8_lossy(&self.head);
        (!self.is_success() || errors_in(&head).next().is_some()).then(|| diagnose(Some(self.status), &head))
    }
}
