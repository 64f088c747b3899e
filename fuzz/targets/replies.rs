//! The reply readers: whatever a server says, an exchange ends, and its usage is read alike in any chunks.

#![no_main]

use libfuzzer_sys::fuzz_target;
use snugfit::{Action, Exchange, Route, Setting, Verdict, diagnose};
use snugfit_fuzz::pick;

/// Has a history for each format.
const BODY: &[u8] = br#"{"model":"gpt-4o","max_tokens":9,"input":"Hi","contents":[{"parts":[{"text":"Hi"}]}],
    "messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello"},{"role":"user","content":"Bye"}]}"#;
const PATHS: [&str; 6] = [
    "/v1/chat/completions",
    "/v1/responses",
    "/v1/messages",
    "/api/chat",
    "/model/m/converse-stream",
    "/v1beta/models/gemini-2.5-pro:generateContent",
];

/// The usage that the exchange ends with, unless it ends in a refusal.
fn exchange(path: &str, status: u16, reply: &[u8], chunk: usize) -> Option<u64> {
    let mut exchange = Exchange::new(BODY, Route::of(path).expect("a known path"), Setting::default());
    for _ in 0..3 {
        let Action::Send(_) = exchange.poll(BODY).ok()? else { panic!("there is no summariser") };
        exchange.handle_status(status);
        reply.chunks(chunk).for_each(|chunk| _ = exchange.handle_chunk(chunk));
        if exchange.handle_end() == Verdict::Deliver {
            return exchange.report()?.used;
        }
    }
    panic!("a third retry");
}

fuzz_target!(|reply: &[u8]| {
    let choice = pick(reply) as usize;
    let status = [200, 200, 400, 413, 500][choice % 5];
    let diagnosis = diagnose(Some(status), &String::from_utf8_lossy(reply));
    assert!(diagnosis.overflow || (diagnosis.limit, diagnosis.requested) == (None, None));
    let path = PATHS[choice / 5 % PATHS.len()];
    assert_eq!(exchange(path, status, reply, usize::MAX), exchange(path, status, reply, 1 + choice % 150));
});
