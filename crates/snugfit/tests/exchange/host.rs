//! The least that a host does, and requests to send through it.

use std::time::SystemTime;

use serde_json::{Value, json};
use snugfit::{Action, Error, Exchange, FindingKind, Lessons, Options, Report, Route, Setting, Verdict};

#[derive(Default)]
pub struct Host {
    pub setting: Setting,
    pub served_window: Option<u64>,
    pub lessons: Lessons,
}

pub struct Call {
    /// Each attempt's body, and its beta.
    pub sent: Vec<(Value, Option<&'static str>)>,
    pub status: u16,
    pub report: Report,
}

impl Call {
    pub fn found(&self, kind: FindingKind) -> bool {
        self.report.findings.iter().any(|finding| finding.kind == kind)
    }
}

impl Host {
    pub fn call(
        &self,
        path: &str,
        body: &Value,
        provider: impl Fn(&Value) -> (u16, String),
    ) -> Result<Call, Error> {
        let (body, now) = (body.to_string().into_bytes(), SystemTime::UNIX_EPOCH);
        let mut exchange = Exchange::new(&body, Route::of(path).unwrap(), self.setting.clone());
        let key = exchange.lesson_key("upstream", b"key");
        exchange.handle_lesson(self.lessons.get(&key, now).unwrap_or_default());
        self.served_window.inspect(|&window| exchange.handle_served_window(window));
        let mut sent = Vec::new();
        loop {
            let Action::Send(outgoing) = exchange.poll(&body)? else { panic!("there is no summariser") };
            let request: Value = serde_json::from_str(&outgoing.fitted.unwrap().body).unwrap();
            let (status, reply) = provider(&request);
            sent.push((request, outgoing.beta));
            let mut verdict = exchange.handle_status(status);
            let mut is_delivered = verdict == Verdict::Deliver;
            for chunk in reply.as_bytes().chunks(7) {
                is_delivered |= exchange.handle_chunk(chunk) == Verdict::Deliver;
            }
            verdict = exchange.handle_end();
            exchange.poll_lesson().into_iter().for_each(|lesson| self.lessons.put(&key, lesson, now));
            if is_delivered || verdict == Verdict::Deliver {
                return Ok(Call { sent, status, report: exchange.report().unwrap().clone() });
            }
        }
    }
}

pub const CHAT: &str = "/v1/chat/completions";

/// A chat of about 100 tokens a turn.
pub fn chat(model: &str, turns: usize) -> Value {
    let turn = |number| {
        let reply =
            json!({"role": "assistant", "content": format!("Row {number} is in good order. ").repeat(11)});
        [reply, json!({"role": "user", "content": "Next."})]
    };
    let task = json!({"role": "user", "content": "Check the rows."});
    json!({"model": model, "messages": std::iter::once(task).chain((0..turns).flat_map(turn)).collect::<Vec<_>>()})
}

pub fn tokens(request: &Value) -> u64 {
    snugfit::count(&request.to_string(), &Options::default()).unwrap().tokens
}

pub fn success(used: u64) -> (u16, String) {
    (200, json!({"usage": {"prompt_tokens": used, "completion_tokens": 5}}).to_string())
}

pub fn refusal(message: &str) -> (u16, String) {
    (400, json!({"error": {"message": message}}).to_string())
}
