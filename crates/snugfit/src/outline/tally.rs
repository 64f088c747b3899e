use super::{Item, Outline, runs};
use crate::model::Retention;
use crate::report::{Block, Blocks};
use crate::size::{Cost, Size, Weight};

/// The size of a whole request. A fitted request is tallied just as a new one is.
#[derive(Clone, Copy)]
pub(crate) struct Tally {
    pub blocks: Blocks<u64>,
    pub weight: Weight,
}

impl Tally {
    /// Tallies the head of `outline` with any history.
    pub fn of<'a>(outline: &Outline, items: impl Iterator<Item = &'a Item> + Clone) -> Self {
        let mut blocks = Blocks::default();
        blocks[Block::Instructions] = outline.head.instructions.tokens;
        blocks[Block::Tools] = outline.head.tools.tokens;
        let mut weight = outline.head_weight();
        let forgets = outline.head.pricer.model.reasoning == Retention::CurrentTurn;
        let (mut reasoning, mut reminders) = (Cost::default(), Size::default());
        let (mut task, mut latest) = (None, 0);
        let mut ends = None;
        for run in runs(&outline.head.pricer, items.clone()) {
            blocks[Block::History] += run.framing.tokens;
            blocks[Block::ToolResults] += run.results.tokens;
            weight.tokens += run.framing.at_most + run.results.at_most;
            ends.get_or_insert((run.role, run.role)).1 = run.role;
        }
        blocks[Block::Instructions] += ends.map_or(0, |(first, last)| outline.head.pricer.ends(first, last));
        for item in items {
            blocks += &item.blocks;
            weight += item.weight;
            reasoning += item.extras.reasoning;
            reminders = item.reminders_after(reminders);
            if !item.words.is_zero() {
                latest = if task.is_some() { item.words.tokens } else { 0 };
                task.get_or_insert(item.words.tokens);
                if forgets {
                    reasoning = Cost::default();
                }
            }
            if let Some(request) = item.extras.note.as_ref().and_then(|note| note.request) {
                latest = request.tokens;
            }
        }
        let input = (task.unwrap_or(0) + latest).min(blocks[Block::History]);
        blocks[Block::UserInput] = input;
        blocks[Block::History] += reasoning.tokens;
        blocks[Block::History] -= input;
        blocks[Block::Instructions] += reminders.tokens;
        weight.tokens += reasoning.weight.tokens + reminders.at_most;
        Self { blocks, weight }
    }

    pub fn add_passages(&mut self, passages: Cost) {
        self.blocks[Block::Passages] += passages.tokens;
        self.weight += passages.weight;
    }

    pub fn tokens(&self) -> u64 {
        self.blocks.total()
    }
}
