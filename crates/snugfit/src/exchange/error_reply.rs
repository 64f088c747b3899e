//! snugfit's refusals, shaped as each provider's own, so that an SDK raises its usual error.

use serde_json::json;

use crate::marker::Thousands;
use crate::{Error, Format};

/// An HTTP reply for a client whose request was not sent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ErrorReply {
    /// Always 400.
    pub status: u16,
    /// The content type, and whatever else the provider's SDK reads.
    pub headers: Vec<(&'static str, &'static str)>,
    /// JSON in the provider's shape. Its `snugfit` member has the report and the breakdown.
    pub body: String,
}

/// The reply that tells a client of `error`. An overflow opens with the provider's own words for
/// one, which frameworks look for.
pub fn error_reply(format: Format, error: &Error) -> ErrorReply {
    let (lead, code, details) = match error {
        Error::Overflow(overflow) => {
            let (needed, budget) = (overflow.breakdown.needed, overflow.report.budget);
            let lead = match format {
                _ if needed <= budget => "The request is too large.".to_owned(),
                Format::Anthropic => format!("prompt is too long: {needed} tokens > {budget} maximum."),
                Format::Gemini => format!(
                    "The input token count ({needed}) exceeds the maximum number of tokens allowed ({budget})."
                ),
                Format::BedrockConverse => {
                    format!("Input is too long for requested model: {} tokens.", Thousands(needed))
                }
                _ => format!(
                    "This model's maximum context length is {budget} tokens. However, your messages resulted in {needed} tokens."
                ),
            };
            (lead + "\n", "context_length_exceeded", json!(overflow))
        }
        Error::Rejected(rejection) => (String::new(), "snugfit_rejected", json!(rejection)),
        Error::Invalid(invalid) => (String::new(), "snugfit_invalid", json!(invalid)),
    };
    let message = format!("{lead}snugfit: {error}");
    let kind = "invalid_request_error";
    let mut headers = vec![("content-type", "application/json")];
    let body = match format {
        Format::OpenAiChat | Format::OpenAiResponses => {
            json!({"error": {"message": message, "type": kind, "param": null, "code": code, "snugfit": details}})
        }
        Format::Anthropic => {
            json!({"type": "error", "error": {"type": kind, "message": message, "snugfit": details}})
        }
        Format::Gemini => {
            json!({"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT", "snugfit": details}})
        }
        Format::BedrockConverse => {
            headers.push(("x-amzn-errortype", "ValidationException"));
            json!({"message": message, "snugfit": details})
        }
        Format::Ollama => json!({"error": message, "snugfit": details}),
    };
    ErrorReply { status: 400, headers, body: body.to_string() }
}
