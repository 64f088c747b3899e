//! Who is calling, as a digest from which no credential can be had.

use hyper::HeaderMap;

use crate::Upstream;

pub(super) const CREDENTIAL_HEADERS: [&str; 4] = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];

pub(super) struct Caller {
    /// A digest of the upstream and every credential, the same in every process.
    pub tenant: String,
    /// Whether an AWS signature covers the body.
    pub is_signed: bool,
}

impl Caller {
    pub fn of(upstream: &Upstream, headers: &HeaderMap, query: Option<&str>) -> Self {
        let mut digest = blake3::Hasher::new_derive_key("snugfit tenant");
        let mut add = |part: &[u8]| {
            digest.update(&(part.len() as u64).to_le_bytes()).update(part);
        };
        add(upstream.url().as_bytes());
        let mut is_signed = false;
        for value in CREDENTIAL_HEADERS.iter().flat_map(|&name| headers.get_all(name)) {
            let text = value.to_str().unwrap_or_default();
            match text.strip_prefix("AWS4-").and_then(|rest| rest.split_once("Credential=")) {
                Some((_, scope)) => {
                    is_signed = true;
                    add(signer(scope).as_bytes());
                }
                // A key is one tenant whichever header carries it.
                None => add(value.as_bytes().strip_prefix(b"Bearer ").unwrap_or(value.as_bytes())),
            }
        }
        for (name, value) in form_urlencoded::parse(query.unwrap_or_default().as_bytes()) {
            match &*name {
                "key" | "access_token" => add(value.as_bytes()),
                "X-Amz-Credential" => {
                    is_signed = true;
                    add(signer(&value).as_bytes());
                }
                _ => {}
            }
        }
        Self { tenant: digest.finalize().to_hex()[..32].into(), is_signed }
    }
}

/// The access key's id, since the rest of a signature differs on every call. An id is no secret, so a
/// line break, which no header can hold, keeps it apart from a key with the same text.
fn signer(scope: &str) -> String {
    format!("aws\n{}", scope.split('/').next().unwrap_or_default())
}
