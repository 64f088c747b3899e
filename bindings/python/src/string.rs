//! JSON strings. Escaping is most of a next turn's time, and tool output has an escape every few
//! dozen bytes, where a general serialiser looks at each byte.

use wide::u8x32;

const BLOCK: usize = 32;

/// Appends `text` in quotes, spelled as `serde_json` and `json.dumps(ensure_ascii=False)` spell it.
pub fn quote(text: &str, json: &mut Vec<u8>) {
    json.reserve(text.len() + BLOCK + 2);
    json.push(b'"');
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        let block = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; BLOCK];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        // A copy of fixed size is the fast one. The padding counts as special, so it is cut off too.
        let plain = special_places(block).trailing_zeros() as usize;
        json.extend_from_slice(&block);
        json.truncate(json.len() - (BLOCK - plain));
        rest = &rest[plain..];
        if plain < BLOCK
            && let [special, after @ ..] = rest
        {
            escape(*special, json);
            rest = after;
        }
    }
    json.push(b'"');
}

/// A bit for each byte that needs an escape, the lowest for the first.
fn special_places(block: [u8; BLOCK]) -> u32 {
    let bytes = u8x32::from_array(block);
    let is_control = (bytes & u8x32::splat(!0x1F)).simd_eq(u8x32::splat(0));
    (is_control | bytes.simd_eq(u8x32::splat(b'"')) | bytes.simd_eq(u8x32::splat(b'\\'))).to_bitmask()
}

fn escape(byte: u8, json: &mut Vec<u8>) {
    let letter = match byte {
        b'"' | b'\\' => byte,
        b'\n' => b'n',
        b'\r' => b'r',
        b'\t' => b't',
        0x08 => b'b',
        0x0C => b'f',
        _ => return json.extend_from_slice(format!("\\u{byte:04x}").as_bytes()),
    };
    json.extend_from_slice(&[b'\\', letter]);
}
