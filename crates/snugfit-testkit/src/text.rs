//! Seeded text of the kinds that conversations hold. Each function stops soon after `bytes`.

use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use serde_json::{Value, json};

const COMMON: &str = "the of and to a in is that it for with as on this be are not by or from at we can if \
    will but when which should have all one each after before then only more also into because so there \
    request value file test change user server order line result build table function query cache number \
    field customer release branch config timeout invoice report schema thread package review account \
    returns checks reads writes needs keeps sends opens runs seems takes moves finds updates removes \
    first last new old empty slow large missing current remote default separate possible different \
    migration deployment warehouse subscription latency permission dependency transaction throughput \
    Tuesday Lisbon Postgres Kubernetes café naïve don't it's 12 2048 3.5% v2.1";
const SYLLABLES: &str = "ba con de ex fi gra hu in jo ker lo mi nor op pre qua re sto tri un ver wi zen \
    al ent ing ion ly ment ous er ate ic";
const CJK: &str =
    "请求的上下文超过了模型窗口因此需要删除较早记录東京都で会議を開きます데이터를확인합니다。、🙂🚀";
const AWKWARD: &[&str] = &[
    "<|endoftext|>",
    "\"quoted\"",
    "back\\slash",
    "tab\there",
    "\r\n",
    "e\u{301}",
    "👩‍👩‍👧",
    "\u{2028}",
    "\u{1b}[0m",
];

/// Writes text from a stream of random numbers.
pub(crate) struct Writer {
    pub(crate) rng: Rng,
    common: Vec<&'static str>,
    syllables: Vec<&'static str>,
}

impl Writer {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            common: COMMON.split_whitespace().collect(),
            syllables: SYLLABLES.split_whitespace().collect(),
        }
    }

    pub(crate) fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    /// A size between the bounds, with every order of magnitude equally likely.
    pub(crate) fn size(&mut self, low: u32, high: u32) -> usize {
        let bits = self.rng.u32(low.ilog2()..=high.ilog2());
        self.rng.u32(low.max(1 << bits)..=high.min((2 << bits) - 1)) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize]
    }

    /// Mostly common words, the commonest most often, with a long tail of made-up ones.
    fn word(&mut self) -> String {
        if self.chance(8) {
            return self.name();
        }
        let limit = self.rng.u32(1..=self.common.len() as u32);
        self.common[self.rng.u32(..limit) as usize].to_owned()
    }

    pub(crate) fn name(&mut self) -> String {
        let count = self.syllables.len() as u32;
        (0..self.rng.u32(2..4)).map(|_| self.syllables[self.rng.u32(..count) as usize]).collect()
    }

    pub(crate) fn words(&mut self, low: u32, high: u32) -> String {
        (0..self.rng.u32(low..high)).map(|_| self.word()).collect::<Vec<_>>().join(" ")
    }

    fn fill(&mut self, bytes: usize, mut piece: impl FnMut(&mut Self) -> String) -> String {
        let mut text = piece(self);
        while text.len() < bytes {
            text += &piece(self);
        }
        text
    }

    pub(crate) fn prose(&mut self, bytes: usize) -> String {
        self.fill(bytes, |w| w.words(3, 16) + w.pick(&[". ", ". ", ", ", "? ", ".\n\n"]))
    }

    pub(crate) fn code(&mut self, bytes: usize) -> String {
        self.fill(bytes, |w| {
            let (function, argument, field, comment) = (w.name(), w.name(), w.name(), w.words(3, 9));
            let limit = w.rng.u32(..5000);
            format!(
                "def get_{function}(self, {argument}):\n    # {comment}\n    if len({argument}) > {limit}:\n        \
                 return self.{field}[\"{argument}\"]\n    return None\n\n"
            )
        })
    }

    pub(crate) fn log(&mut self, bytes: usize) -> String {
        self.fill(bytes, |w| {
            let level = if w.chance(3) { "ERROR" } else { w.pick(&["INFO", "INFO", "DEBUG", "WARN"]) };
            let (minute, second, took) = (w.rng.u32(..60), w.rng.u32(..60), w.rng.u32(..900));
            format!(
                "2026-03-14T09:{minute:02}:{second:02}Z {level} {}: {} ({took} ms)\n",
                w.name(),
                w.words(3, 9)
            )
        })
    }

    pub(crate) fn rows(&mut self, bytes: usize) -> Vec<Value> {
        let row = |_| {
            json!({"id": self.rng.u32(..1_000_000), "name": self.name(), "note": self.words(2, 9),
                   "open": self.rng.bool(), "tags": [self.word(), self.word()]})
        };
        (0..=bytes / 110).map(row).collect()
    }

    /// A JSON document that holds `tag`: a page of rows, a bare array, or one long string.
    pub(crate) fn json(&mut self, bytes: usize, tag: &str) -> String {
        let rows = self.rows(bytes);
        match self.rng.u32(..6) {
            0 => json!([{"source": tag}, rows]).to_string(),
            1 => json!({"source": tag, "body": self.prose(bytes)}).to_string(),
            2 => format!("{:#}", json!({"source": tag, "data": {"rows": rows}})),
            _ => {
                json!({"source": tag, "items": rows, "total": rows.len(), "cursor": self.name()}).to_string()
            }
        }
    }

    pub(crate) fn cjk(&mut self, bytes: usize) -> String {
        let characters: Vec<char> = CJK.chars().collect();
        self.fill(bytes, |w| w.pick(&characters).into())
    }

    /// One line with no spaces, like a minified file or an encoded blob.
    pub(crate) fn blob(&mut self, bytes: usize) -> String {
        (0..bytes).map(|_| self.rng.alphanumeric()).collect()
    }

    /// Prose among escapes, special tokens and characters that span several code points.
    pub(crate) fn awkward(&mut self, bytes: usize) -> String {
        self.fill(bytes, |w| w.words(1, 6) + w.pick(AWKWARD))
    }

    /// The signature and header chunk of a PNG, in base64: all that is needed to price it.
    pub(crate) fn png(&mut self) -> String {
        let (width, height) = (self.size(16, 1500) as u32, self.size(16, 1500) as u32);
        let chunk = [b"IHDR", &width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 2, 0, 0, 0]].concat();
        let checksum = crc32fast::hash(&chunk).to_be_bytes();
        BASE64_STANDARD.encode([b"\x89PNG\r\n\x1a\n\0\0\0\x0d", &chunk[..], &checksum].concat())
    }
}
