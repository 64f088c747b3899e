//! Which summaries a plan needs, and whether they are at hand.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::job::{Job, Segment, Subject};
use super::{Outcome, Summarizer, transcript};
use crate::cache::Key;
use crate::model::Retention;
use crate::note::Note;
use crate::outline::own_words;
use crate::plan::{Host, NotePlan, Plan, Quote};
use crate::request::Request;
use crate::size::Weight;
use crate::{Finding, FindingKind, Invalid};

/// The summaries that one fit has asked for, by name.
#[derive(Default)]
pub(crate) struct Outcomes(HashMap<Key, Outcome>);

impl Outcomes {
    /// Records a job that has nothing left to ask.
    pub fn finish(&mut self, job: Job) {
        // A later success would change a prefix that new thinking is bound to. So there, a failure
        // stands until the next cut.
        if job.reader.model.reasoning == Retention::BoundToPrefix {
            job.summarizer.0.remembered.insert(job.key, job.summary.clone());
        }
        self.0.insert(job.key, job.summary);
    }
}

/// Puts summaries into one plan.
pub(crate) struct Summaries<'s> {
    pub request: &'s Request<'s, 's>,
    pub summarizer: &'s Summarizer,
    pub outcomes: &'s Outcomes,
    pub slot: u64,
    pub findings: Vec<Finding>,
}

/// A summary is either settled, for better or worse, or still to be written.
enum State {
    Settled(Option<Arc<str>>),
    Wanted(Box<Job>),
}

impl Summaries<'_> {
    /// A smaller summary says too little to be worth a call.
    const LEAST_SLOT: u64 = 32;

    /// Fills in every summary that `plan` has room for, or returns the first that is still to be written.
    pub fn fill(&mut self, plan: &mut Plan) -> Result<Option<Box<Job>>, Invalid> {
        let edits = plan.kept.iter_mut().map(|kept| (kept.index, &mut kept.edit.input));
        let (carried, history) = match &mut plan.note {
            Some(NotePlan { request, summarized, summary, host, .. }) => {
                let carried = match request {
                    Some((Quote::Item(index), cut)) => Some((*index, cut)),
                    _ => None,
                };
                (carried, Some((&*summarized, summary, *host)))
            }
            None => (None, None),
        };
        for (index, cut) in edits.chain(carried) {
            let Some(cut) = cut else { continue };
            match self.of_input(index, cut.limit)? {
                State::Settled(summary) => cut.summary = summary,
                State::Wanted(job) => return Ok(Some(job)),
            }
        }
        if let Some((Some(segments), summary, host)) = history {
            match self.of_history(segments, host)? {
                State::Settled(written) => *summary = written,
                State::Wanted(job) => return Ok(Some(job)),
            }
        }
        Ok(None)
    }

    fn of_input(&mut self, index: usize, limit: Weight) -> Result<State, Invalid> {
        let (request, head) = (self.request, &self.request.outline.head);
        // The other half shows the message's two ends, where its question usually is.
        let slot = self.slot.min(limit.tokens.saturating_sub(head.slots.excerpt.tokens) / 2);
        let item = &request.outline.items[index];
        if slot < Self::LEAST_SLOT || item.extras.media_parts > 0 {
            return Ok(State::Settled(None));
        }
        let key = item.key.within(self.context(Subject::UserMessage, slot));
        if let Some(settled) = self.settled(key, index) {
            return Ok(settled);
        }
        let document = request.body.document(index)?;
        let text = own_words(&head.format.wire().message(document.root())?).join("\n");
        Ok(self.job(Subject::UserMessage, slot, key, [Segment { key, text }].into(), Arc::from("")))
    }

    /// Each cut adds a segment, and its summary builds on that of the cut before.
    fn of_history(&mut self, segments: &[Vec<usize>], host: Host) -> Result<State, Invalid> {
        let items = &self.request.outline.items;
        let Some(&first) =
            segments.first().and_then(|segment| segment.first()).filter(|_| self.slot >= Self::LEAST_SLOT)
        else {
            return Ok(State::Settled(None));
        };
        let stored = self.stored_summary(host)?;
        let mut key = Key::of(stored.as_bytes()).within(self.context(Subject::History, self.slot));
        let name = |segment: &Vec<usize>| {
            key = Key::of_value(&segment.iter().fold(key, |key, &index| items[index].key.within(key)));
            key
        };
        let keys: Vec<Key> = segments.iter().map(name).collect();
        if let Some(settled) = self.settled(key, first) {
            return Ok(settled);
        }
        let written =
            |(number, &key): (usize, &Key)| Some((number + 1, self.summarizer.0.remembered.get(key)?.ok()?));
        let (done, mut so_far) = keys.iter().enumerate().rev().find_map(written).unwrap_or((0, stored));
        let segment = |(entries, &key): (&Vec<usize>, _)| {
            Ok(Segment { key, text: transcript::of(self.request, entries)? })
        };
        let mut rest: VecDeque<Segment> =
            segments.iter().zip(&keys).skip(done).map(segment).collect::<Result<_, Invalid>>()?;
        // A stored summary may come from a summariser with a larger window. Then it is read as text.
        if self.summarizer.0.pricer.text(&so_far).at_most > self.summarizer.0.window / 3
            && let Some(next) = rest.front_mut()
        {
            next.text = format!("{}\n{}", std::mem::take(&mut so_far), next.text);
        }
        Ok(self.job(Subject::History, self.slot, key, rest, so_far))
    }

    /// The summary in a note that the caller stored, or an empty text.
    fn stored_summary(&self, host: Host) -> Result<Arc<str>, Invalid> {
        let items = &self.request.outline.items;
        let Some(host) = host.item().filter(|&host| items[host].extras.note.is_some()) else {
            return Ok("".into());
        };
        let document = self.request.body.document(host)?;
        let message = self.request.outline.head.format.wire().message(document.root())?;
        Ok(message.texts().find_map(|text| Note::split(&text).1?.summary.map(Arc::from)).unwrap_or_default())
    }

    fn context(&self, subject: Subject, slot: u64) -> Key {
        Key::of_value(&(subject, slot, self.request.outline.head.context))
    }

    fn settled(&mut self, key: Key, at: usize) -> Option<State> {
        let outcome = self.outcomes.0.get(&key).cloned().or_else(|| self.summarizer.0.remembered.get(key))?;
        if let Err(why) = &outcome {
            let at = self.request.outline.place(at);
            self.findings.push(Finding { kind: FindingKind::SummaryFailed, at, why: why.to_string() });
        }
        Some(State::Settled(outcome.ok()))
    }

    fn job(
        &self,
        subject: Subject,
        slot: u64,
        key: Key,
        segments: VecDeque<Segment>,
        so_far: Arc<str>,
    ) -> State {
        let (summarizer, reader) = (self.summarizer.clone(), self.request.outline.head.pricer.clone());
        State::Wanted(Box::new(Job {
            summarizer,
            subject,
            reader,
            slot,
            key,
            segments,
            done: 0,
            asked: None,
            summary: Ok(so_far),
        }))
    }
}
