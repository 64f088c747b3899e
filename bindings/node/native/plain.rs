//! The calls that keep no state. Each returns JSON.

use napi_derive::napi;
use serde_json::json;
use snugfit::WindowLimit;

use crate::Settings;
use crate::failure::{Result, invalid, read};

/// The size of the largest request.
#[napi]
pub const MAX_BODY_BYTES: u32 = snugfit::MAX_BODY_BYTES as u32;

/// The count, and its readable form.
#[napi(catch_unwind)]
pub fn count(body: &[u8], settings: &mut Settings) -> Result<String> {
    let count = snugfit::count(body, &settings.take().setting.options).map_err(invalid)?;
    Ok(json!([count, count.to_string()]).to_string())
}

/// The positions of the messages in a sliding window. `limit` is JSON, in tokens or else in messages.
#[napi(catch_unwind)]
pub fn window(body: &[u8], limit: String, is_tokens: bool, settings: &mut Settings) -> Result<String> {
    let limit = if is_tokens {
        WindowLimit::MaxTokens(read("maxTokens", &limit)?)
    } else {
        WindowLimit::Keep(read("keep", &limit)?)
    };
    let windowed = snugfit::window_json(body, limit, &settings.take().setting.options).map_err(invalid)?;
    Ok(json!(windowed.kept).to_string())
}

/// The diagnosis of a provider's error, and its readable form. `status` is JSON.
#[napi(catch_unwind)]
pub fn diagnose(status: String, body: String) -> Result<String> {
    let diagnosis = snugfit::diagnose(read("status", &status)?, &body);
    Ok(json!([diagnosis, diagnosis.to_string()]).to_string())
}

/// Forgets all cached counts.
#[napi(catch_unwind)]
pub fn clear_cache() {
    snugfit::clear_cache();
}
