//! Entries that stay in the body after the model has stopped reading them.

use std::sync::Arc;

use super::{Head, Item, Outline, Reach, Role};
use crate::size::{Cost, Size, Weight};

impl Outline {
    pub fn new(head: Arc<Head>, mut items: Vec<Arc<Item>>, other_bytes: u64) -> Self {
        // The conversation then starts at the compaction, so that the note goes where it is read.
        let start = items.iter().rposition(|item| item.reach == Reach::Compaction).unwrap_or(0);
        let compacted = items[..start].to_vec();
        for item in items[..start].iter_mut().filter(|item| item.role != Role::Instruction) {
            *item = Arc::new(item.unread());
        }
        let mut reminders = Vec::new();
        if items.iter().any(|item| item.reach == Reach::Reminder) {
            let mut in_force = Size::default();
            reminders.extend(items.iter().map(|item| {
                in_force = item.reminders_after(in_force);
                in_force.at_most
            }));
        }
        let lapsed_before = items.iter().rposition(|item| item.role == Role::User).unwrap_or(0);
        Self { head, items, other_bytes, reminders, lapsed_before, compacted }
    }

    /// An item as it is by itself, whatever follows it.
    pub fn alone(&self, index: usize) -> &Item {
        self.compacted.get(index).unwrap_or(&self.items[index])
    }

    /// What an item adds as a reminder that is still in force.
    pub fn reminder_cost(&self, index: usize) -> Cost {
        Cost::new(
            if index < self.lapsed_before { Size::default() } else { self.items[index].extras.reminder },
            0,
        )
    }

    /// The tokens of the reminders in force in a history of the items before `end`.
    pub fn reminders_before(&self, end: usize) -> u64 {
        end.checked_sub(1).and_then(|last| self.reminders.get(last)).copied().unwrap_or(0)
    }
}

impl Item {
    /// The reminders in force after this item, given those before it.
    pub(super) fn reminders_after(&self, before: Size) -> Size {
        if self.role == Role::User { Size::default() } else { before + self.extras.reminder }
    }

    /// This item behind a compaction. It takes only bytes, and like an instruction it is never cut.
    fn unread(&self) -> Self {
        let weight = Weight { bytes: self.weight.bytes, ..Weight::default() };
        Self { reach: Reach::Unread, weight, ..Self::blank(self.key, Role::Instruction, self.candidates) }
    }
}
