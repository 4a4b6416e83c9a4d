//! The one message format, used across JNI and on the forks' sockets.
//!
//! A message is a verb and a list of key-value pairs in which keys may repeat. On the wire it is a
//! big-endian byte count, then each string as a byte count and UTF-8. `Message.java` is its twin.

use std::fmt::Display;
use std::io::{self, Read};
use std::str::FromStr;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Message {
    pub verb: String,
    fields: Vec<(String, String)>,
}

impl Message {
    pub fn new(verb: &str) -> Self {
        Self { verb: verb.into(), fields: Vec::new() }
    }

    pub fn with(mut self, key: &str, value: impl Display) -> Self {
        self.fields.push((key.into(), value.to_string()));
        self
    }

    pub fn with_all(self, key: &str, values: impl IntoIterator<Item = impl Display>) -> Self {
        values.into_iter().fold(self, |message, value| message.with(key, value))
    }

    pub fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.fields.iter().filter(move |(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn fields(&self) -> &[(String, String)] {
        &self.fields
    }

    /// The values of `key` that have the form `name=value`.
    pub fn pairs(&self, key: &str) -> Vec<(String, String)> {
        let pairs = self.all(key).filter_map(|pair| pair.split_once('='));
        pairs.map(|(name, value)| (name.into(), value.into())).collect()
    }

    pub fn text(&self, key: &str) -> String {
        self.get(key).unwrap_or_default()
    }

    pub fn get<T: FromStr>(&self, key: &str) -> Option<T> {
        self.all(key).next()?.parse().ok()
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key).unwrap_or(false)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = vec![0; 4];
        let fields = self.fields.iter().flat_map(|(key, value)| [key, value]);
        for text in [&self.verb].into_iter().chain(fields) {
            bytes.extend((text.len() as u32).to_be_bytes());
            bytes.extend(text.as_bytes());
        }
        let size = bytes.len() as u32 - 4;
        bytes[..4].copy_from_slice(&size.to_be_bytes());
        bytes
    }

    /// Reads one message, refusing it unread if it is larger than `limit` bytes.
    pub fn read(input: &mut impl Read, limit: usize) -> io::Result<Self> {
        let body = read_counted(input, limit)?;
        let mut rest = body.as_slice();
        let mut message = Self::new(&read_text(&mut rest)?);
        while !rest.is_empty() {
            message.fields.push((read_text(&mut rest)?, read_text(&mut rest)?));
        }
        Ok(message)
    }
}

fn read_text(input: &mut &[u8]) -> io::Result<String> {
    String::from_utf8(read_counted(input, input.len())?).map_err(io::Error::other)
}

fn read_counted(input: &mut impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut size = [0; 4];
    input.read_exact(&mut size)?;
    let size = u32::from_be_bytes(size) as usize;
    if size > limit {
        return Err(io::Error::other("the message is too large"));
    }
    let mut bytes = vec![0; size];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}
