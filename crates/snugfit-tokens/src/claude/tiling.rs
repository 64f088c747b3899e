//! Covers marked text with the fewest pieces. Time is linear, as no piece is longer than a few hundred bytes.

use crate::pieces::{self, Trie};

pub(super) struct Vocabulary {
    trie: Trie,
    /// For each pair of bytes, whether some piece has them side by side.
    joined: Vec<bool>,
}

fn pair(first: u8, second: u8) -> usize {
    usize::from(first) << 8 | usize::from(second)
}

impl Vocabulary {
    pub(super) fn new(packed: &[u8]) -> Self {
        let pieces: Vec<_> = pieces::unpack(packed).collect();
        let mut joined = vec![false; 1 << 16];
        for bytes in pieces.iter().flat_map(|piece| piece.windows(2)) {
            joined[pair(bytes[0], bytes[1])] = true;
        }
        Self { trie: Trie::new(&pieces), joined }
    }

    /// Any single byte counts as a piece.
    pub(super) fn fewest_pieces(&self, marked: &[u8]) -> usize {
        let mut costs = Vec::new();
        // No piece spans two stretches, and most stretches are one word that is one piece.
        let stretches = marked.chunk_by(|&first, &second| self.joined[pair(first, second)]);
        stretches.map(|stretch| if stretch.len() == 1 { 1 } else { self.cover(stretch, &mut costs) }).sum()
    }

    /// `costs[n]` becomes the fewest pieces that cover the first `n` bytes.
    fn cover(&self, stretch: &[u8], costs: &mut Vec<u32>) -> usize {
        costs.clear();
        costs.resize(stretch.len() + 1, u32::MAX);
        costs[0] = 0;
        for start in 0..stretch.len() {
            let cost = costs[start] + 1;
            costs[start + 1] = costs[start + 1].min(cost);
            if cost < costs[stretch.len()] {
                let ahead = &mut costs[start..];
                self.trie.prefixes(&stretch[start..], |length| ahead[length] = ahead[length].min(cost));
            }
            // Only the first step could have found a single piece, so nothing later improves on two.
            if costs[stretch.len()] <= 2 {
                break;
            }
        }
        costs[stretch.len()] as usize
    }
}
