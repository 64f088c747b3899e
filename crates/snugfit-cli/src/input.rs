//! Reads a file or standard input as UTF-8, whole or by line, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use same_file::Handle;
use snugfit::MAX_BODY_BYTES;

/// The longest body with a CRLF after it. Whatever is cut off here is over the limit, and is refused.
const MOST_HELD: u64 = MAX_BODY_BYTES as u64 + 2;

pub(crate) struct Input {
    reader: BufReader<Box<dyn Read>>,
    name: String,
    identity: Option<Handle>,
}

impl Input {
    /// Opens `path`, or standard input if there is none or it is `-`.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let Self { reader, name, identity } = Self::open_bytes(path)?;
        // Malformed UTF-8 passes through, so that the core refuses it with its place and none is replaced.
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader.into_inner());
        Ok(Self::new(decoded, name, identity))
    }

    /// Like [`Self::open`], with no decoding.
    pub fn open_bytes(path: Option<&Path>) -> Result<Self> {
        match path {
            None if io::stdin().is_terminal() => bail!("no input: name a file, or pipe it in"),
            Some(path) if path != "-" => {
                let name = path.display().to_string();
                let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
                let identity = file.try_clone().and_then(Handle::from_file).ok();
                Ok(Self::new(file, name, identity))
            }
            _ => Ok(Self::new(io::stdin(), "standard input".into(), Handle::stdin().ok())),
        }
    }

    fn new(source: impl Read + 'static, name: String, identity: Option<Handle>) -> Self {
        Self { reader: BufReader::with_capacity(64 << 10, Box::new(source)), name, identity }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether `path` is the file being read, under any name.
    pub fn is_file(&self, path: &Path) -> bool {
        path.is_file() && Handle::from_path(path).is_ok_and(|other| self.identity == Some(other))
    }

    /// All the input, or a start of it that is longer than [`MAX_BODY_BYTES`].
    pub fn read_all(&mut self) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        let read = self.reader.by_ref().take(MOST_HELD).read_to_end(&mut body);
        read.with_context(|| self.cannot_read())?;
        Ok(body)
    }

    /// All of a file of settings. A start of one could pass for the whole, so a longer one is refused.
    pub fn read_settings(path: &Path) -> Result<Vec<u8>> {
        let bytes = Self::open(Some(path))?.read_all()?;
        ensure!(bytes.len() <= MAX_BODY_BYTES, "{} is over {} MiB", path.display(), MAX_BODY_BYTES >> 20);
        Ok(bytes)
    }

    /// The next line without its ending, or a start of it that is longer than [`MAX_BODY_BYTES`].
    pub fn read_line<'a>(&mut self, buffer: &'a mut Vec<u8>) -> Result<Option<&'a [u8]>> {
        buffer.clear();
        let read = self.reader.by_ref().take(MOST_HELD).read_until(b'\n', buffer);
        if read.with_context(|| self.cannot_read())? == 0 {
            return Ok(None);
        }
        if buffer.pop_if(|last| *last == b'\n').is_none() && buffer.len() as u64 == MOST_HELD {
            self.reader.skip_until(b'\n').with_context(|| self.cannot_read())?;
        }
        buffer.pop_if(|last| *last == b'\r');
        Ok(Some(buffer))
    }

    /// Hands the stream to `read`, and names the input if that fails.
    pub fn stream<T>(&mut self, read: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> Result<T> {
        read(&mut self.reader).with_context(|| self.cannot_read())
    }

    /// Whether the next line can be read without waiting.
    pub fn has_line_ready(&self) -> bool {
        self.reader.buffer().contains(&b'\n')
    }

    fn cannot_read(&self) -> String {
        format!("cannot read {}", self.name)
    }
}
