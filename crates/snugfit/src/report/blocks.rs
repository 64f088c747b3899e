use std::ops::{AddAssign, Index, IndexMut};

use serde::{Serialize, Serializer};

use super::named_enum;

named_enum! {
    /// The blocks that a request's tokens are counted under.
    Block {
        /// System and developer messages, response schemas, and a provider's own state.
        Instructions = "instructions",
        /// Tool definitions.
        Tools = "tools",
        /// The task and the latest user message.
        UserInput = "user_input",
        /// The rest of the conversation: text, reasoning, calls and framing.
        History = "history",
        /// What tools returned.
        ToolResults = "tool_results",
        /// Retrieved passages.
        Passages = "passages",
        /// Images, documents, audio and video.
        Media = "media",
    }
}

/// A figure for each [`Block`]. Empty blocks are left out of its JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Blocks<T>([T; Block::ALL.len()]);

/// Tokens as a request arrived, and as it leaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, serde::Deserialize)]
pub struct BeforeAfter {
    /// As it arrived.
    pub before: u64,
    /// As it leaves.
    pub after: u64,
}

impl<T: Copy + Default + PartialEq> Blocks<T> {
    /// The blocks that are not empty.
    pub fn iter(&self) -> impl Iterator<Item = (Block, T)> {
        Block::ALL.iter().copied().zip(self.0).filter(|(_, figure)| *figure != T::default())
    }
}

impl Blocks<u64> {
    pub(crate) fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    pub(crate) fn largest(&self) -> Block {
        self.iter().max_by_key(|&(_, tokens)| tokens).map_or(Block::History, |(block, _)| block)
    }

    pub(crate) fn becoming(&self, after: &Self) -> Blocks<BeforeAfter> {
        Blocks(std::array::from_fn(|index| BeforeAfter { before: self.0[index], after: after.0[index] }))
    }
}

impl AddAssign<&Self> for Blocks<u64> {
    fn add_assign(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, tokens)| *sum += tokens);
    }
}

impl<T> Index<Block> for Blocks<T> {
    type Output = T;

    fn index(&self, block: Block) -> &T {
        &self.0[block as usize]
    }
}

impl<T> IndexMut<Block> for Blocks<T> {
    fn index_mut(&mut self, block: Block) -> &mut T {
        &mut self.0[block as usize]
    }
}

impl<T: Copy + Default + PartialEq + Serialize> Serialize for Blocks<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
