//! Lines that are written on a thread of their own, so that a slow reader or disk holds up no call.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use snugfit_proxy::Losses;

use super::log::say;

/// Some twenty thousand reports. The bound is in bytes, as a report grows with its request.
const MOST_WAITING_BYTES: usize = 16 << 20;
/// How long the reader gets to catch up at shutdown.
const LAST_LINES: Duration = Duration::from_secs(2);

struct Backlog {
    lines: AtomicUsize,
    bytes: AtomicUsize,
    lost: Losses,
}

impl Backlog {
    fn settle(&self, line: &str, is_lost: bool) {
        self.lost.add(is_lost.into());
        self.bytes.fetch_sub(line.len(), Relaxed);
        self.lines.fetch_sub(1, Relaxed);
    }
}

pub(super) struct Lines {
    queue: Sender<String>,
    backlog: Arc<Backlog>,
}

/// The thread that writes. It ends when the [`Lines`] are dropped.
pub(super) struct Writer {
    ended: Receiver<()>,
    backlog: Arc<Backlog>,
}

impl Lines {
    /// `what` names the lines in warnings.
    pub fn start(
        what: &'static str,
        lost: Losses,
        mut write: impl FnMut(&str) -> io::Result<()> + Send + 'static,
    ) -> (Self, Writer) {
        let ((queue, lines), (end, ended)) = (channel::<String>(), channel());
        let backlog = Arc::new(Backlog { lines: 0.into(), bytes: 0.into(), lost });
        let handles = (Self { queue, backlog: backlog.clone() }, Writer { ended, backlog: backlog.clone() });
        thread::spawn(move || {
            let (mut is_failing, mut told) = (false, 0);
            for line in lines {
                let written = write(&line);
                backlog.settle(&line, written.is_err());
                let lost = backlog.lost.count();
                match (std::mem::replace(&mut is_failing, written.is_err()), written) {
                    (false, Err(error)) => say(format_args!("{what} are being lost: {error}")),
                    (_, Ok(())) if lost > told && backlog.lines.load(Relaxed) == 0 => {
                        say(format_args!("{what} left out so far: {lost}"));
                        told = lost;
                    }
                    _ => {}
                }
            }
            let _ = end.send(());
        });
        handles
    }

    pub fn push(&self, line: String) {
        self.backlog.lines.fetch_add(1, Relaxed);
        if self.backlog.bytes.fetch_add(line.len(), Relaxed) >= MOST_WAITING_BYTES {
            self.backlog.settle(&line, true);
        } else if let Err(unsent) = self.queue.send(line) {
            self.backlog.settle(&unsent.0, true);
        }
    }
}

impl Writer {
    /// Returns how many lines were never written.
    pub fn finish(self) -> u64 {
        let _ = self.ended.recv_timeout(LAST_LINES);
        self.backlog.lost.count() + self.backlog.lines.load(Relaxed) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reader_that_is_stuck_holds_up_nobody_and_every_line_is_accounted_for() {
        let (lost, (release, stuck)) = (Losses::default(), channel::<()>());
        let (lines, writer) = Lines::start("lines", lost.clone(), move |_| {
            let _ = stuck.recv();
            Ok(())
        });
        (0..20).for_each(|_| lines.push("x".repeat(MOST_WAITING_BYTES / 16)));
        assert_eq!(lost.count(), 4);
        drop((lines, release));
        assert_eq!(writer.finish(), 4);
    }
}
