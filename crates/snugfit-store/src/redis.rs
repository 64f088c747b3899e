//! The store in a Redis or Valkey server, for processes on several machines.

use std::process;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use redis::{Client, Cmd, Connection, ConnectionLike, FromRedisValue, RedisError, RedisResult, cmd, pipe};

use crate::seal::{sealed, unsealed};
use crate::{Address, Store, StoreError};

/// A release that changes what the values mean takes the next number, so old and new can share a server.
const PREFIX: &str = "snugfit:1";
/// For connecting, and for each read and write. A server nearby answers a thousand times sooner.
const TIMEOUT: Duration = Duration::from_secs(1);
/// How long calls fail at once after the server could not be reached.
const REST: Duration = Duration::from_secs(1);
const MOST_IDLE: usize = 16;

/// A store in a Redis or Valkey server. It connects on first use, and again after any failure.
pub struct RedisStore {
    client: Client,
    pool: Mutex<Pool>,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Connection>,
    /// The process that they belong to. After a fork, two would read each other's replies.
    owner: u32,
    /// When the server was last tried in vain, and what went wrong.
    outage: Option<(Instant, StoreError)>,
}

impl RedisStore {
    /// The server at `redis://[USER][:PASSWORD@]HOST[:PORT][/DATABASE]`, or at `rediss://…` for TLS.
    ///
    /// # Errors
    /// If the URL has another form. No part of it is quoted.
    pub fn at(url: &str) -> Result<Self, StoreError> {
        // With a bare `#` in the password, what precedes it would pass for the host, which errors name.
        let after_host = url.split_once("://").and_then(|(_, rest)| rest.split_once(['/', '?', '#']));
        let is_clear = after_host.is_none_or(|(_, rest)| !rest.contains('@'));
        let client = Client::open(url).ok().filter(|_| is_clear).ok_or_else(|| StoreError::Unavailable {
            place: "at that URL".into(),
            why: "expected redis://[USER][:PASSWORD@]HOST[:PORT][/DATABASE] or rediss://…, with the \
                  password percent-encoded"
                .into(),
        })?;
        Ok(Self { client, pool: Mutex::default() })
    }

    /// Asks the server for a sign of life.
    pub fn check(&self) -> Result<(), StoreError> {
        self.query(&cmd("PING"))
    }

    fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, StoreError> {
        self.connected(|connection| command.query(connection))
    }

    /// Sends all the commands before it reads any reply.
    fn query_each<T: FromRedisValue>(
        &self,
        commands: impl Iterator<Item = Cmd>,
    ) -> Result<Vec<T>, StoreError> {
        let mut pipeline = pipe();
        for command in commands {
            pipeline.add_command(command);
        }
        if pipeline.is_empty() {
            return Ok(Vec::new());
        }
        // The first refusal stands for all, so that its code can be read.
        self.connected(|connection| {
            let replies =
                connection.req_packed_commands(&pipeline.get_packed_pipeline(), 0, pipeline.len())?;
            replies.into_iter().map(|reply| Ok(T::from_redis_value(reply.extract_error()?)?)).collect()
        })
    }

    fn connected<T>(&self, work: impl Fn(&mut Connection) -> RedisResult<T>) -> Result<T, StoreError> {
        let run = |mut connection: Connection| Ok((work(&mut connection)?, connection));
        let result: RedisResult<_> = match self.idle_connection()?.map(run) {
            Some(Ok(done)) => Ok(done),
            Some(Err(late)) if RedisError::is_timeout(&late) => Err(late),
            // It may have been closed while idle, or lead to a former primary. Every command is safe to repeat.
            _ => self.connect().and_then(run),
        };
        let mut pool = self.pool();
        match result {
            Ok((value, connection)) => {
                pool.outage = None;
                if pool.idle.len() < MOST_IDLE {
                    pool.idle.push(connection);
                }
                Ok(value)
            }
            Err(error) => {
                let failure = self.explain(&error);
                pool.idle.clear();
                // A server that refuses a write, as a full one does, can still be read.
                let is_readable =
                    matches!(error.code(), Some("OOM" | "READONLY" | "MISCONF" | "NOREPLICAS" | "NOPERM"));
                pool.outage = (!is_readable).then(|| (Instant::now(), failure.clone()));
                Err(failure)
            }
        }
    }

    fn idle_connection(&self) -> Result<Option<Connection>, StoreError> {
        let mut pool = self.pool();
        if std::mem::replace(&mut pool.owner, process::id()) != pool.owner {
            pool.idle.clear();
        }
        match &mut pool.outage {
            Some((tried, failure)) if tried.elapsed() < REST => return Err(failure.clone()),
            // This call finds out whether the server is back, and the others go on failing at once.
            Some((tried, _)) => *tried = Instant::now(),
            None => {}
        }
        Ok(pool.idle.pop())
    }

    fn connect(&self) -> RedisResult<Connection> {
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(connection)
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn explain(&self, error: &RedisError) -> StoreError {
        let server = self.client.get_connection_info();
        let why = match server.redis_settings().password() {
            _ if error.is_timeout() => "it did not answer in time".into(),
            // A server quotes the arguments of a command that it does not know.
            Some(password) if !password.is_empty() => error.to_string().replace(password, "…"),
            _ => error.to_string(),
        };
        StoreError::Unavailable { place: server.addr().to_string(), why }
    }
}

impl Store for RedisStore {
    fn put(&self, address: Address<'_>, value: &[u8], lifetime: Duration) -> Result<(), StoreError> {
        let value = sealed(address, value);
        self.query(cmd("SET").arg(key(address)).arg(value).arg("PX").arg(millis(lifetime)))
    }

    fn get(&self, address: Address<'_>) -> Result<Option<Vec<u8>>, StoreError> {
        unsealed(self, address, self.query(&get(address))?)
    }

    fn touch(&self, address: Address<'_>, lifetime: Duration) -> Result<bool, StoreError> {
        self.query(&expire(address, lifetime))
    }

    fn get_each(&self, addresses: &[Address<'_>]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let stored = self.query_each(addresses.iter().map(|&address| get(address)))?;
        addresses.iter().zip(stored).map(|(&address, stored)| unsealed(self, address, stored)).collect()
    }

    fn touch_each(&self, addresses: &[Address<'_>], lifetime: Duration) -> Result<Vec<bool>, StoreError> {
        self.query_each(addresses.iter().map(|&address| expire(address, lifetime)))
    }
}

fn get(address: Address<'_>) -> Cmd {
    cmd("GET").arg(key(address)).take()
}

fn expire(address: Address<'_>, lifetime: Duration) -> Cmd {
    cmd("PEXPIRE").arg(key(address)).arg(millis(lifetime)).take()
}

/// The tenant's length keeps a colon in its name from reaching another tenant's keys.
fn key(Address { tenant, kind, key }: Address<'_>) -> String {
    format!("{PREFIX}:{}:{}:{tenant}:{key}", kind.name(), tenant.len())
}

/// The server refuses zero, and a time that overflows its clock.
fn millis(lifetime: Duration) -> u64 {
    lifetime.as_millis().clamp(1, 1 << 53) as u64
}
