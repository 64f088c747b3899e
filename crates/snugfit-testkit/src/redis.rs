//! A real Redis server on loopback, for the length of a test.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

/// A `redis-server` that writes nothing to disk, and is killed when dropped.
pub struct RedisServer {
    /// Its port on 127.0.0.1.
    pub port: u16,
    process: Child,
}

impl RedisServer {
    /// The password that it asks for.
    pub const PASSWORD: &str = "s3cret-word";

    /// Starts one on a free port.
    pub fn start() -> Self {
        let free_port = || TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        // Another test may take the port first.
        (0..5).find_map(|_| Self::on(free_port())).expect("redis-server does not start")
    }

    fn on(port: u16) -> Option<Self> {
        let process = Command::new("redis-server")
            .args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""])
            .args(["--requirepass", Self::PASSWORD])
            .stdout(Stdio::piped())
            .spawn()
            .expect("redis-server is on the path");
        let mut server = Self { port, process };
        let log = BufReader::new(server.process.stdout.as_mut()?);
        let is_ready = log.lines().map_while(Result::ok).any(|line| line.contains("Ready to accept"));
        is_ready.then_some(server)
    }

    /// Its URL, with the password.
    pub fn url(&self) -> String {
        format!("redis://:{}@127.0.0.1:{}", Self::PASSWORD, self.port)
    }

    /// Kills it without warning.
    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// Kills it, and starts an empty one on the same port.
    pub fn restart(&mut self) {
        self.kill();
        *self = Self::on(self.port).expect("redis-server starts again");
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.kill();
    }
}
