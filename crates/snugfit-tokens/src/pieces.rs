//! Reads the vocabularies in `data/`, and indexes them as a double-array trie.

use std::io::Read;

/// Decompresses a vocabulary. It is kept for the life of the process, so that indexes can borrow from it.
pub(crate) fn unpack(packed: &[u8]) -> impl Iterator<Item = &'static [u8]> {
    let mut bytes = Vec::new();
    let mut decoder = ruzstd::decoding::StreamingDecoder::new(packed).expect("the embedded data is valid");
    decoder.read_to_end(&mut bytes).expect("the embedded data is valid");
    let bytes: &[u8] = bytes.leak();
    bytes.split(|&byte| byte == 0xFF)
}

/// A set of pieces that finds those at the start of a text, with one array read for each byte.
pub(crate) struct Trie {
    nodes: Vec<Node>,
}

/// The child for a byte is at `base + byte`, if the node there names this one as its parent.
#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    /// The base, doubled, plus 1 if a piece ends here.
    link: u32,
}

const VACANT: Node = Node { parent: u32::MAX, link: 0 };

impl Trie {
    /// `pieces` must be sorted and distinct.
    pub(crate) fn new(pieces: &[&[u8]]) -> Self {
        let mut nodes = vec![VACANT; 256];
        let mut first_vacant = 256;
        let mut pending = vec![(0, 0, pieces)];
        let mut children: Vec<(usize, &[&[u8]])> = Vec::new();
        while let Some((node, depth, pieces)) = pending.pop() {
            let ends_here = usize::from(pieces[0].len() == depth);
            let groups = pieces[ends_here..].chunk_by(|a, b| a[depth] == b[depth]);
            children.extend(groups.map(|group| (usize::from(group[0][depth]), group)));
            let mut base = 0;
            if let Some(&(lowest, _)) = children.first() {
                let is_vacant = |at: usize| nodes.get(at).is_none_or(|node| node.parent == VACANT.parent);
                while !is_vacant(first_vacant) {
                    first_vacant += 1;
                }
                // Only children fill the gaps. Families look near the end, which bounds the search.
                let from =
                    if children.len() == 1 { first_vacant } else { first_vacant.max(nodes.len() - 128) };
                base = from - lowest;
                while !children.iter().all(|(byte, _)| is_vacant(base + byte)) {
                    base += 1;
                }
            }
            nodes[node].link = (base * 2 + ends_here) as u32;
            for (byte, group) in children.drain(..) {
                nodes.resize(nodes.len().max(base + byte + 1), VACANT);
                nodes[base + byte].parent = node as u32;
                pending.push((base + byte, depth + 1, group));
            }
        }
        Self { nodes }
    }

    /// Calls `found` with the length of each piece that `text` starts with, shortest first.
    #[inline]
    pub(crate) fn prefixes(&self, text: &[u8], mut found: impl FnMut(usize)) {
        let (mut at, mut link) = (0, self.nodes[0].link);
        for (index, &byte) in text.iter().enumerate() {
            let child = link / 2 + u32::from(byte);
            match self.nodes.get(child as usize) {
                Some(node) if node.parent == at => (at, link) = (child, node.link),
                _ => return,
            }
            if link % 2 == 1 {
                found(index + 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_trie_finds_what_a_plain_search_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut word =
            || (0..rng.usize(1..6)).map(|_| [0, 1, b'a', 0x80, 0xFE][rng.usize(..5)]).collect::<Vec<_>>();
        let words: std::collections::BTreeSet<_> = (0..500).map(|_| word()).collect();
        let pieces: Vec<&[u8]> = words.iter().map(Vec::as_slice).collect();
        let trie = Trie::new(&pieces);
        for text in (0..2_000).map(|_| word()) {
            let mut found = Vec::new();
            trie.prefixes(&text, |length| found.push(length));
            let expected: Vec<_> =
                pieces.iter().filter(|piece| text.starts_with(piece)).map(|p| p.len()).collect();
            assert_eq!(found, expected, "{text:?}");
        }
    }
}
