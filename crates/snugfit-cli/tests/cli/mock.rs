//! A summariser on loopback that answers as it is told.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

pub struct Mock {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

#[derive(Clone)]
pub struct Call {
    /// The request line and the headers.
    pub head: String,
    pub bytes: Vec<u8>,
    pub body: Value,
}

impl Mock {
    pub fn replying(status: u16, body: impl ToString) -> Self {
        let body = body.to_string();
        Self::answering(move |_| (status, body.clone()))
    }

    pub fn answering(reply: impl Fn(&Call) -> (u16, String) + Send + 'static) -> Self {
        Self::serving(move |call| {
            let (status, body) = reply(call);
            format!(
                "HTTP/1.1 {status} X\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
                body.len()
            )
        })
    }

    /// Sends these bytes on each connection, and then nothing until the client gives up.
    pub fn sending(response: String) -> Self {
        Self::serving(move |_| response.clone())
    }

    fn serving(respond: impl Fn(&Call) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { url: format!("http://{}", listener.local_addr().unwrap()), calls: Arc::default() };
        let calls = Arc::clone(&mock.calls);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(call) = read_call(&stream) else { continue };
                let response = respond(&call);
                calls.lock().unwrap().push(call);
                // The client may rightly hang up early.
                let _ = stream.write_all(response.as_bytes());
                let _ = stream.read(&mut [0]);
            }
        });
        mock
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

fn read_call(stream: &TcpStream) -> Option<Call> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    if !reader.fill_buf().ok()?.starts_with(b"POST") {
        return None;
    }
    while reader.read_line(&mut head).ok()? > "\r\n".len() {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "))?.parse().ok()?;
    let mut bytes = Vec::new();
    reader.take(length).read_to_end(&mut bytes).ok()?;
    Some(Call { head, body: serde_json::from_slice(&bytes).ok()?, bytes })
}
