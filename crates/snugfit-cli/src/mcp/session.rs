//! Runs a [`Relay`] on this process's standard streams and a server's.
//!
//! One thread pumps each direction and writes as it reads, so a slow reader slows its writer and nothing
//! queues. The calling thread only waits for the end, and so can act on a signal while both are blocked.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::group::{Group, on_signal};
use super::lines::{Line, Refusal, read_line, too_long};
use super::{Pager, Relay};

/// How long a server has for each step of ending: after its input closes, and after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);
/// How long answers that are owed may take once the session is ending.
const LAST_ANSWERS: Duration = Duration::from_secs(10);

/// Serves until the client leaves. It is an error if the server leaves first, or fails.
pub(crate) fn serve(pager: Pager, command: &[OsString], line_limit: u64) -> Result<()> {
    let Some((program, args)) = command.split_first() else {
        let pipes = Pipes { relay: Relay::alone(pager).into(), server: None.into(), line_limit };
        return match pipes.pump_client() {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        };
    };
    let (events, receiver) = mpsc::channel();
    let signalled = events.clone();
    on_signal(move || drop(signalled.send(Event::Signal))).context("cannot handle signals")?;
    let (group, mut child) =
        Group::spawn(Command::new(program).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()))
            .with_context(|| format!("cannot start the server {}", program.display()))?;
    let output = BufReader::new(child.stdout.take().context("the server has no output")?);
    let pipes =
        Arc::new(Pipes { relay: Relay::new(pager).into(), server: child.stdin.take().into(), line_limit });

    let background = |work: Box<dyn FnOnce(Arc<Pipes>) -> Event + Send>| {
        let (pipes, events) = (Arc::clone(&pipes), events.clone());
        thread::spawn(move || events.send(work(pipes)));
    };
    background(Box::new(|pipes| {
        let _ = pipes.pump_client();
        Event::ClientLeft
    }));
    background(Box::new(|pipes| {
        pipes.pump_server(output).map_or(Event::ClientDeaf, |()| Event::OutputEnded)
    }));
    background(Box::new(move |_| Event::Exited(child.wait().ok())));

    let mut seen = Seen::new(receiver);
    seen.wait_for_any();
    let server_left_first = seen.exited || seen.output_ended;
    let owes_answers = seen.client_left && pipes.relay.try_lock().map_or(true, |relay| relay.has_pending());
    // Closing waits for a write in progress, which a stuck server never lets finish.
    let closing = Arc::clone(&pipes);
    thread::spawn(move || drop(lock(&closing.server).take()));
    seen.wait(if owes_answers { LAST_ANSWERS } else { GRACE }, |seen| seen.exited || seen.signal);
    let own_status = seen.status;
    group.ask_to_end();
    seen.wait(GRACE, |seen| seen.exited && (seen.output_ended || seen.client_deaf));
    drop(group);
    seen.wait(GRACE, |seen| seen.exited);
    seen.wait(LAST_ANSWERS, |seen| seen.output_ended || seen.client_deaf || seen.signal);

    let why = match own_status {
        Some(status) => format!("the server {} ended ({status})", program.display()),
        None if server_left_first => format!("the server {} closed its output", program.display()),
        None => format!("the server {} was stopped", program.display()),
    };
    let (reason, unanswered) = (why.clone(), pipes.relay.try_lock().is_ok_and(|relay| relay.has_pending()));
    background(Box::new(move |pipes| {
        let sent = lock(&pipes.relay).handle_server_exit(&reason);
        sent.to_log.iter().for_each(|finding| log(finding));
        let _ = to_client(&sent.to_client);
        Event::Answered
    }));
    seen.wait(if seen.signal { GRACE } else { LAST_ANSWERS }, |seen| seen.answered);
    let failed = server_left_first || unanswered || own_status.is_some_and(|status| !status.success());
    if failed && !seen.signal && !seen.client_deaf {
        bail!(why);
    }
    Ok(())
}

struct Pipes {
    relay: Mutex<Relay>,
    server: Mutex<Option<ChildStdin>>,
    line_limit: u64,
}

impl Pipes {
    fn pump_client(&self) -> io::Result<()> {
        let mut input = io::stdin().lock();
        while let Some(line) = self.read(&mut input)? {
            match line {
                Line::Whole(line) | Line::TooLong(Refusal::Substitute(line)) => {
                    let sent = lock(&self.relay).handle_client(&line);
                    self.to_server(&sent.to_server);
                    to_client(&sent.to_client)?;
                }
                Line::TooLong(Refusal::Answer(error)) => to_client(&[error.into()])?,
                Line::TooLong(Refusal::None) => {}
            }
        }
        Ok(())
    }

    /// Fails if the client cannot be written to.
    fn pump_server(self: Arc<Self>, mut output: impl BufRead) -> io::Result<()> {
        // A server that is blocked in writing reads nothing, so this thread must never wait on its input.
        let (aside, lines) = mpsc::channel::<Vec<u8>>();
        let pipes = Arc::clone(&self);
        thread::spawn(move || lines.iter().for_each(|line| pipes.to_server(&[line.into()])));
        while let Ok(Some(line)) = self.read(&mut output) {
            match line {
                Line::Whole(line) | Line::TooLong(Refusal::Substitute(line)) => {
                    let sent = lock(&self.relay).handle_server(&line);
                    sent.to_server.into_iter().for_each(|line| drop(aside.send(line.into_owned())));
                    sent.to_log.iter().for_each(|finding| log(finding));
                    to_client(&sent.to_client)?;
                }
                Line::TooLong(Refusal::Answer(error)) => drop(aside.send(error)),
                Line::TooLong(Refusal::None) => {}
            }
        }
        Ok(())
    }

    fn read(&self, reader: &mut impl BufRead) -> io::Result<Option<Line>> {
        let mut line = read_line(reader, self.line_limit)?;
        match &mut line {
            // A server that dies in mid-line must not spoil the errors that follow.
            Some(Line::Whole(line)) if !line.ends_with(b"\n") => line.push(b'\n'),
            Some(Line::TooLong(_)) => log(&too_long(self.line_limit)),
            _ => {}
        }
        Ok(line)
    }

    /// A failure here means that the server has gone, which is reported when it exits.
    fn to_server(&self, lines: &[Cow<[u8]>]) {
        for line in lines {
            let _ = lock(&self.server).as_mut().map(|server| server.write_all(line));
        }
    }
}

fn to_client(lines: &[Cow<[u8]>]) -> io::Result<()> {
    lines.iter().try_for_each(|line| {
        let mut output = io::stdout().lock();
        output.write_all(line).and_then(|()| output.flush())
    })
}

/// Hosts keep a server's standard error as its log.
fn log(words: &str) {
    let _ = writeln!(io::stderr(), "snugfit: {words}");
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

enum Event {
    ClientLeft,
    /// The client no longer reads.
    ClientDeaf,
    Signal,
    OutputEnded,
    Exited(Option<ExitStatus>),
    Answered,
}

/// The events so far.
struct Seen {
    events: Receiver<Event>,
    client_left: bool,
    client_deaf: bool,
    signal: bool,
    output_ended: bool,
    exited: bool,
    status: Option<ExitStatus>,
    answered: bool,
}

impl Seen {
    fn new(events: Receiver<Event>) -> Self {
        Self {
            events,
            client_left: false,
            client_deaf: false,
            signal: false,
            output_ended: false,
            exited: false,
            status: None,
            answered: false,
        }
    }

    fn wait_for_any(&mut self) {
        if let Ok(event) = self.events.recv() {
            self.note(event);
        }
    }

    fn wait(&mut self, at_most: Duration, done: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + at_most;
        while !done(self)
            && let Ok(event) = self.events.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            self.note(event);
        }
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::ClientLeft => self.client_left = true,
            Event::ClientDeaf => self.client_deaf = true,
            Event::Signal => self.signal = true,
            Event::OutputEnded => self.output_ended = true,
            Event::Exited(status) => (self.exited, self.status) = (true, status),
            Event::Answered => self.answered = true,
        }
    }
}
