//! The core's exchange loop, for the `fetch` wrapper.

use std::sync::Arc;
use std::time::SystemTime;

use napi_derive::napi;
use snugfit::{Action, Format, Route, Setting, Verdict, error_reply};

use crate::report::Report;
use crate::{Settings, Step, Store};

/// What providers' replies have taught one `fetch` wrapper.
#[napi]
#[derive(Default)]
pub struct Lessons(Arc<snugfit::Lessons>);

#[napi]
impl Lessons {
    /// An empty table.
    #[napi(constructor, catch_unwind)]
    pub fn new() -> Self {
        Self::default()
    }
}

/// What is known of an HTTP request, besides its body.
#[napi(object)]
pub struct Call {
    pub origin: String,
    pub path: String,
    pub credential: String,
    pub is_signed: bool,
    pub observe: bool,
}

/// snugfit's answer in place of the provider's.
#[napi(object)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<Vec<String>>,
    pub body: String,
}

/// One call to a model, with its retries.
#[napi]
pub struct Exchange {
    inner: snugfit::Exchange,
    format: Format,
    store: Option<Store>,
    lessons: Arc<snugfit::Lessons>,
    key: String,
}

#[napi]
impl Exchange {
    /// Whether a POST to `path` calls a model.
    #[napi(catch_unwind)]
    pub fn handles(path: String) -> bool {
        Route::of(&path).is_some()
    }

    /// Starts the exchange for a path that it [`handles`](Self::handles).
    #[napi(constructor, catch_unwind)]
    pub fn new(body: &[u8], call: Call, settings: &Settings, lessons: &Lessons) -> napi::Result<Self> {
        let route = Route::of(&call.path).ok_or_else(|| napi::Error::from_reason("not a call to a model"))?;
        let setting =
            Setting { observe: call.observe, is_signed: call.is_signed, ..settings.setting.clone() };
        let format = route.format;
        let mut inner = snugfit::Exchange::new(body, route, setting);
        let key = inner.lesson_key(&(call.origin + &call.path), call.credential.as_bytes());
        inner.handle_lesson(lessons.0.get(&key, SystemTime::now()).unwrap_or_default());
        Ok(Self { inner, format, store: settings.store.clone(), lessons: lessons.0.clone(), key })
    }

    /// What to do next. Every poll takes the same body.
    #[napi(catch_unwind)]
    pub fn poll(&mut self, body: &[u8]) -> Step {
        let outgoing = match self.inner.poll(body) {
            Ok(Action::Summarize(request)) => return Step::summarize(request),
            Ok(Action::Send(outgoing)) => outgoing,
            Err(error) => {
                let refusal = error_reply(self.format, &error);
                let headers =
                    refusal.headers.iter().map(|&(name, value)| vec![name.into(), value.into()]).collect();
                let reply = Some(Reply { status: refusal.status, headers, body: refusal.body });
                return match error {
                    snugfit::Error::Overflow(overflow) => Step { reply, ..Step::overflow(&overflow) },
                    snugfit::Error::Rejected(rejection) => Step { reply, ..Step::rejected(&rejection) },
                    snugfit::Error::Invalid(_) => Step { reply, ..Step::default() },
                };
            }
        };
        let Some(fitted) = outgoing.fitted else { return Step::default() };
        if let Some(warning) = Store::keep(self.store.as_ref(), &fitted) {
            self.inner.forgo_handles();
            return Step { warning: Some(warning), ..self.poll(body) };
        }
        Step {
            body: (fitted.body.as_bytes() != body).then(|| fitted.body.into_owned()),
            beta: outgoing.beta.map(Into::into),
            report: Some(Report::new(&fitted.report)),
            ..Step::default()
        }
    }

    /// Takes a summary, or why there is none.
    #[napi(catch_unwind)]
    pub fn handle_summary(&mut self, text: String, is_failure: bool) {
        self.inner.handle_summary(if is_failure { Err(&text) } else { Ok(&text) });
    }

    /// Takes the reply's status, and gives the verdict.
    #[napi(catch_unwind)]
    pub fn handle_status(&mut self, status: u16) -> &'static str {
        let verdict = self.inner.handle_status(status);
        self.settle(verdict)
    }

    /// Takes the next bytes of the reply, and gives the verdict.
    #[napi(catch_unwind)]
    pub fn handle_chunk(&mut self, chunk: &[u8]) -> &'static str {
        let verdict = self.inner.handle_chunk(chunk);
        self.settle(verdict)
    }

    /// Takes the end of the reply, and gives the verdict.
    #[napi(catch_unwind)]
    pub fn handle_end(&mut self) -> &'static str {
        let verdict = self.inner.handle_end();
        self.settle(verdict)
    }

    /// The report of what was last sent, with what its reply has shown.
    #[napi(catch_unwind)]
    pub fn report(&self) -> Option<Report> {
        self.inner.report().map(Report::new)
    }

    /// Keeps what has been learned, and names the verdict.
    fn settle(&mut self, verdict: Verdict) -> &'static str {
        if let Some(lesson) = self.inner.poll_lesson() {
            self.lessons.put(&self.key, lesson, SystemTime::now());
        }
        match verdict {
            Verdict::Hold => "hold",
            Verdict::Deliver => "deliver",
            Verdict::Retry => "retry",
        }
    }
}
