//! Running the core's fit without holding up the async threads.

use std::borrow::Cow;
use std::sync::Arc;

use hyper::body::Bytes;
use snugfit::{Action, Error, Exchange, NamedOutput, Outgoing, SummaryRequest};
use snugfit_store::Outputs;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;

use super::Proxy;
use super::failure::Failure;
use super::intake::Buffered;
use super::record::Record;
use crate::HttpSummarizer;

/// Up to this size, about 16,000 tokens, a next turn is fitted in less time than a change of thread takes.
const MOST_INLINE_BYTES: usize = 64 << 10;

/// A request that may be sent.
pub(super) struct Ready {
    /// `None` if the client's own bytes are to go.
    pub edited: Option<Bytes>,
    pub beta: Option<&'static str>,
}

enum Step {
    Summarize(SummaryRequest),
    Done(Result<Ready, Error>),
}

fn step<'a>(exchange: &mut Exchange, body: &'a [u8]) -> (Step, Vec<NamedOutput<'a>>) {
    match exchange.poll(body) {
        Err(error) => (Step::Done(Err(error)), Vec::new()),
        Ok(Action::Summarize(request)) => (Step::Summarize(request), Vec::new()),
        Ok(Action::Send(Outgoing { fitted, beta, .. })) => {
            let (edited, outputs) = fitted.map(|fitted| (fitted.body, fitted.outputs)).unzip();
            let edited =
                edited.filter(|edited| edited.as_bytes() != body).map(Cow::into_owned).map(Bytes::from);
            (Step::Done(Ok(Ready { edited, beta })), outputs.unwrap_or_default())
        }
    }
}

impl Proxy {
    /// Does work that takes time in proportion to `size`.
    pub(super) async fn compute<T: Send + 'static>(
        &self,
        size: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Failure> {
        if size <= MOST_INLINE_BYTES {
            return Ok(work());
        }
        let turn = self.workers.clone().acquire_owned().await;
        let done = spawn_blocking(move || {
            let _turn = turn;
            work()
        });
        done.await.map_err(|_| Failure::Bug)
    }
}

impl Record {
    pub(super) async fn fit(
        &mut self,
        body: &Arc<Buffered>,
        summarizer: Option<&HttpSummarizer>,
    ) -> Result<Result<Ready, Error>, Failure> {
        loop {
            match self.step(body.clone()).await? {
                Step::Done(ready) => return Ok(ready),
                Step::Summarize(request) => {
                    let exchange = self.exchange();
                    let summarizer = summarizer.ok_or(Failure::Bug)?;
                    summarizer.answer(&request, |reply| exchange.handle_summary(reply)).await;
                }
            }
        }
    }

    /// Markers name their handles whether or not the store takes the outputs. So an outage moves no
    /// cut, and the conversation's next call, which has the same outputs, stores them.
    async fn step(&mut self, body: Arc<Buffered>) -> Result<Step, Failure> {
        let mut exchange = self.exchange.take().ok_or(Failure::Bug)?;
        let Some(keeper) = self.proxy.memory.keeper.clone() else {
            let size = body.plain.len();
            let work = move || (step(&mut exchange, &body.plain).0, exchange);
            let (step, exchange) = self.proxy.compute(size, work).await?;
            self.exchange = Some(exchange);
            return Ok(step);
        };
        // The outputs borrow from the body, so the thread that fits goes on to store them.
        let (sender, fitted) = oneshot::channel();
        let turn = self.proxy.workers.clone().acquire_owned().await;
        let (store, store_turn, tenant) = (keeper.store.clone(), keeper.turn().await, self.tenant.clone());
        let keeping = spawn_blocking(move || {
            let (step, outputs) = step(&mut exchange, &body.plain);
            drop(turn);
            let outputs = if store_turn.is_some() { &outputs[..] } else { &[] };
            let _ = sender.send((step, exchange, !outputs.is_empty()));
            Outputs { tenant: &tenant, ..Outputs::new(&*store) }.keep_named(outputs)
        });
        let (step, exchange, names_outputs) = fitted.await.map_err(|_| Failure::Bug)?;
        self.exchange = Some(exchange);
        if names_outputs {
            keeper.wait(keeping).await;
        }
        Ok(step)
    }
}
