//! Text is omitted, never reworded, and each gap is marked where it is.

use serde_json::Value;

use super::MARKER;

/// Checks that `shown` is `original` with marked gaps, and that JSON is still JSON.
pub(super) fn only_omits(original: &str, shown: &str) -> Result<(), String> {
    if original == shown {
        return Ok(());
    }
    ensure!(shown.contains(MARKER), "text changed without a marker: {shown:.200}");
    // A stub replaces the whole of a result, JSON or not.
    let is_stub = runs(shown).all(|run| run.is_empty());
    match serde_json::from_str::<Value>(original) {
        Ok(original) if !is_stub => {
            let shown = serde_json::from_str(shown).map_err(|error| format!("JSON was broken: {error}"))?;
            ensure!(json_only_omits(&original, &shown), "JSON was altered: {:.300}", shown.to_string());
        }
        _ => ensure!(text_only_omits(original, shown), "text was altered: {shown:.300}"),
    }
    Ok(())
}

/// The text between markers, without the white space that sets a marker off.
fn runs(shown: &str) -> impl Iterator<Item = &str> {
    shown.split(MARKER).enumerate().map(|(index, piece)| match index {
        0 => piece.trim(),
        _ => piece.split_once(']').map_or(piece, |(_, after)| after).trim(),
    })
}

fn text_only_omits(original: &str, shown: &str) -> bool {
    let runs: Vec<_> = runs(shown).collect();
    let [first, middle @ .., last] = &runs[..] else { return original == shown };
    // Anchoring both ends shows that nothing went where there is no marker.
    let inner = original.trim().strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inner.and_then(|inner| middle.iter().try_fold(inner, |rest, run| Some(rest.split_once(run)?.1))).is_some()
}

fn json_only_omits(original: &Value, shown: &Value) -> bool {
    let is_marker = |value: &Value| value.as_str().is_some_and(|text| text.starts_with(MARKER));
    match (original, shown) {
        (Value::String(original), Value::String(shown)) => text_only_omits(original, shown),
        (Value::Array(original), Value::Array(shown)) => {
            let kept =
                shown.split_last().filter(|(last, _)| is_marker(last)).map_or(&shown[..], |(_, kept)| kept);
            (kept.len() == original.len() || kept.len() < shown.len().min(original.len()))
                && original.iter().zip(kept).all(|(original, shown)| json_only_omits(original, shown))
        }
        (Value::Object(original), Value::Object(shown)) => {
            let marks_gap = |(name, field): (&String, &Value)| {
                !original.contains_key(name) && (name.starts_with(MARKER) || is_marker(field))
            };
            let is_kept = |(name, field): (&String, &Value)| {
                original.get(name).is_some_and(|original| json_only_omits(original, field))
            };
            (shown.len() == original.len() || shown.iter().any(marks_gap))
                && shown.iter().all(|member| is_kept(member) || marks_gap(member))
        }
        _ => original == shown || is_marker(shown),
    }
}
