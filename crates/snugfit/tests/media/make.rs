//! Tiny files, and what they cost in a request.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use serde_json::{Value, json};

/// The estimate and the upper bound that `part` adds to a message.
pub fn cost_of_part(model: &str, part: Value) -> (u64, u64) {
    let count = |content: Value| {
        let body = json!({"model": model, "messages": [{"role": "user", "content": content}]});
        snugfit::count(&body.to_string().replace('/', r"\/"), &snugfit::Options::default()).unwrap()
    };
    // With the part on both sides, whatever separates parts is counted in the same way.
    let (twice, once) = (count(json!([part, part])), count(json!([part])));
    (twice.tokens - once.tokens, twice.at_most - once.at_most)
}

/// `kind` is `image`, `document`, `audio` or `video`.
pub fn cost_of_url(model: &str, kind: &str, url: &str, detail: &str) -> (u64, u64) {
    let member = format!("{kind}_url");
    cost_of_part(model, json!({"type": member, &member: {"url": url, "detail": detail}}))
}

pub fn cost(model: &str, kind: &str, file: &[u8]) -> (u64, u64) {
    cost_of_url(model, kind, &data_url(file), "auto")
}

pub fn data_url(file: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", STANDARD.encode(file))
}

pub fn png(width: u32, height: u32) -> Vec<u8> {
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", &width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 0, 0, 0, 0]]
        .concat()
}

/// Two seconds of 8-bit sound, whose header claims `stated` bytes.
pub fn wav(stated: u32) -> Vec<u8> {
    let format = b"WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x40\x1f\0\0\x01\0\x08\0data";
    [b"RIFF", &stated.saturating_add(36).to_le_bytes()[..], format, &stated.to_le_bytes(), &[128; 16_000]]
        .concat()
}

pub fn stream(keys: &str, content: &[u8]) -> Vec<u8> {
    let packed = compress_to_vec_zlib(content, 1);
    let head = format!("9 0 obj\n<<{keys}/Filter/FlateDecode/Length {}>>\nstream\r\n", packed.len());
    [head.as_bytes(), &packed, b"\nendstream\nendobj\n"].concat()
}

/// The dictionaries of a document of letter-sized pages.
pub fn page_tree(pages: usize) -> String {
    let page = "3 0 obj <</Type /Page/MediaBox[0 0 612 792]>> endobj\n";
    format!("2 0 obj <</Type/Pages/Count {pages}>> endobj\n{}", page.repeat(pages))
}

pub fn pdf(pieces: &[&[u8]]) -> Vec<u8> {
    [b"%PDF-1.7\n", &pieces.concat()[..], b"%%EOF\n"].concat()
}
