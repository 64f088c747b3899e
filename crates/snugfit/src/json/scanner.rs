//! JSON's grammar. One pass checks a text and finds where its values lie.

use super::string::string_end;

/// Each level takes 16 bytes for one of text, so past this many a text is given up as if it were malformed.
pub(super) const MOST_LEVELS: usize = 1 << 20;

/// A value or a key. A container's descendants follow it directly.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub start: u32,
    pub end: u32,
    /// This node and its descendants.
    pub count: u32,
}

/// A position in a text of less than 4 GiB. Its methods give `None` where the text is malformed.
pub(super) struct Scanner<'a> {
    bytes: &'a [u8],
    pub at: usize,
    pub nodes: Vec<Node>,
    /// The nodes of the containers around the position.
    open: Vec<u32>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), at: 0, nodes: Vec::with_capacity(64), open: Vec::new() }
    }

    /// Skips white space, and gives the byte after it.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.bytes.get(self.at)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    pub fn take(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    /// Requires that only white space is left.
    pub fn finish(&mut self) -> Option<()> {
        self.peek().is_none().then_some(())
    }

    /// Moves to a container's next child, or else past the `bracket` that closes it.
    pub fn has_child(&mut self, bracket: u8, is_first: bool) -> Option<bool> {
        if self.take(bracket).is_some() {
            Some(false)
        } else if is_first {
            Some(true)
        } else {
            self.take(b',').map(|()| true)
        }
    }

    /// Reads a key and its colon.
    pub fn key(&mut self) -> Option<Node> {
        self.peek().filter(|&byte| byte == b'"')?;
        let key = self.leaf(string_end(self.bytes, self.at)?);
        self.take(b':').map(|()| key)
    }

    /// Reads one value into `nodes`, and gives how many levels deep it goes.
    pub fn value(&mut self) -> Option<usize> {
        let mut levels = 0;
        loop {
            let end = match self.peek()? {
                b'{' | b'[' if self.open.len() == MOST_LEVELS => return None,
                b'{' | b'[' => {
                    self.open.push(self.nodes.len() as u32);
                    levels = levels.max(self.open.len());
                    self.at + 1
                }
                b'"' => string_end(self.bytes, self.at)?,
                _ => self.bytes.len() - after_literal(&self.bytes[self.at..])?.len(),
            };
            let node = self.leaf(end);
            self.nodes.push(node);
            if !self.has_next_value()? {
                return Some(levels);
            }
        }
    }

    /// Moves to where a value is due, closing the containers that end on the way.
    fn has_next_value(&mut self) -> Option<bool> {
        while let Some(&container) = self.open.last() {
            let count = self.nodes.len() as u32 - container;
            let node = self.nodes[container as usize];
            let is_object = self.bytes[node.start as usize] == b'{';
            if self.has_child(if is_object { b'}' } else { b']' }, count == 1)? {
                if is_object {
                    let key = self.key()?;
                    self.nodes.push(key);
                }
                return Some(true);
            }
            self.nodes[container as usize] = Node { end: self.at as u32, count, ..node };
            self.open.pop();
        }
        Some(false)
    }

    fn leaf(&mut self, end: usize) -> Node {
        let start = std::mem::replace(&mut self.at, end);
        Node { start: start as u32, end: end as u32, count: 1 }
    }
}

fn after_literal(bytes: &[u8]) -> Option<&[u8]> {
    let word = ["null", "true", "false"].iter().find_map(|word| bytes.strip_prefix(word.as_bytes()));
    word.or_else(|| after_number(bytes))
}

fn after_number(bytes: &[u8]) -> Option<&[u8]> {
    let unsigned = bytes.strip_prefix(b"-").unwrap_or(bytes);
    let mut rest = unsigned.strip_prefix(b"0").or_else(|| after_digits(unsigned))?;
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => after_digits(exponent),
        _ => Some(rest),
    }
}

fn after_digits(bytes: &[u8]) -> Option<&[u8]> {
    let digits = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (digits > 0).then(|| &bytes[digits..])
}
