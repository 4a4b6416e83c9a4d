//! A class file's digest without its debug information, and the names that it mentions.
//!
//! Debug information moves the other constants about, so each is digested by value and not by index.

use std::ops::Range;

use crate::classes::digest;

/// Skipped, like the stack maps, which follow from the code.
const DEBUG_ATTRIBUTES: [&[u8]; 6] = [
    b"LineNumberTable",
    b"LocalVariableTable",
    b"LocalVariableTypeTable",
    b"SourceFile",
    b"SourceDebugExtension",
    b"StackMapTable",
];
/// Constants and annotations nest far less, unless the file is damaged.
const DEEPEST: usize = 32;
const UTF8: u8 = 1;
const CLASS: u8 = 7;
const METHOD_REF: u8 = 10;
const INTERFACE_METHOD_REF: u8 = 11;
const NAME_AND_TYPE: u8 = 12;
const SYNTHETIC: usize = 0x1000;

/// Where a class file mentions a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    Anywhere,
    /// As the class on which it calls a static method.
    StaticCall,
    /// As a supertype or in an annotation.
    Declaration,
}

pub struct Outline<'a> {
    pub digest: u64,
    /// Names, descriptors and strings, each with its weightiest mention.
    pub texts: Vec<(&'a [u8], Mention)>,
    /// The class and name of each method that it calls.
    pub calls: Vec<(&'a [u8], &'a [u8])>,
    /// What the digest is taken of.
    pub resolved: Vec<u8>,
    /// The methods whose code matters only to those who run it, with its place in `resolved`.
    pub bodies: Vec<(&'a [u8], Range<usize>)>,
    pool: Vec<(u8, &'a [u8])>,
}

impl<'a> Outline<'a> {
    /// Those that its code names, also in the descriptors of the members that it uses.
    pub fn types(&self) -> impl Iterator<Item = &'a [u8]> {
        let texts = |tag: u8, at: usize| {
            let constants = self.pool.iter().filter(move |constant| constant.0 == tag);
            constants.filter_map(move |(_, body)| Some(self.pool.get(number(&body[at..]))?.1))
        };
        let parts = texts(NAME_AND_TYPE, 2).flat_map(|descriptor| descriptor.split(|&byte| byte == b';'));
        texts(CLASS, 0).chain(parts.filter_map(|part| part.splitn(2, |&byte| byte == b'L').nth(1)))
    }
}

/// There is none for a file that is damaged, or whose constants are of a later Java's kinds.
pub fn outline(bytes: &[u8]) -> Option<Outline<'_>> {
    let mut walk = Walk {
        rest: bytes,
        pool: Vec::new(),
        mentions: Vec::new(),
        mention: Mention::Anywhere,
        resolved: Vec::with_capacity(2 * bytes.len()),
        separable_method: None,
        bodies: Vec::new(),
        has_unknown_part: false,
    };
    walk.class()?;
    if walk.has_unknown_part {
        walk.mentions.iter_mut().for_each(|mention| *mention = mention.or(Some(Mention::Anywhere)));
        (walk.resolved, walk.bodies) = (bytes.into(), Vec::new());
    }
    let constants = || walk.pool.iter().zip(&walk.mentions);
    let texts = constants().filter(|((tag, _), _)| *tag == UTF8).filter_map(|((_, text), at)| Some((*text, (*at)?)));
    let part = |body: &[u8], at: usize| Some(walk.pool.get(number(body.get(at..at + 2)?))?.1);
    let calls = walk.pool.iter().filter(|(tag, _)| matches!(*tag, METHOD_REF | INTERFACE_METHOD_REF));
    Some(Outline {
        digest: digest(&walk.resolved),
        texts: texts.collect(),
        calls: calls.filter_map(|(_, call)| Some((part(part(call, 0)?, 0)?, part(part(call, 2)?, 0)?))).collect(),
        resolved: walk.resolved,
        bodies: walk.bodies,
        pool: walk.pool,
    })
}

fn number(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte))
}

struct Walk<'a> {
    rest: &'a [u8],
    /// Each constant's tag and body.
    pool: Vec<(u8, &'a [u8])>,
    mentions: Vec<Option<Mention>>,
    mention: Mention,
    /// What has been walked, with constants in place of their indices.
    resolved: Vec<u8>,
    separable_method: Option<&'a [u8]>,
    bodies: Vec<(&'a [u8], Range<usize>)>,
    has_unknown_part: bool,
}

impl<'a> Walk<'a> {
    fn class(&mut self) -> Option<()> {
        self.copy(8)?;
        self.read_pool()?;
        self.fields("2c")?;
        self.mentioning(Mention::Declaration, |walk| walk.fields("c").and_then(|()| walk.table("c")))?;
        self.table("2cca")?;
        self.repeat(2, Self::method)?;
        self.attributes(0)
    }

    fn method(&mut self) -> Option<()> {
        let is_synthetic = self.copy(2)? & SYNTHETIC != 0;
        let name = self.pool.get(number(self.rest.get(..2)?))?.1;
        // What constructors and compilers' helpers leave behind outlasts the test that has run them.
        let is_separable = name.starts_with(b"lambda$") || !is_synthetic && !name.starts_with(b"<");
        self.separable_method = is_separable.then_some(name);
        self.fields("cca")
    }

    fn read_pool(&mut self) -> Option<()> {
        let count = number(self.take(2)?);
        self.pool.reserve(count);
        self.pool.push((0, &[]));
        while self.pool.len() < count {
            let tag = self.take(1)?[0];
            let length = match tag {
                UTF8 => number(self.take(2)?),
                7 | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                3 | 4 | 9..=12 | 17 | 18 => 4,
                5 | 6 => 8,
                _ => return None,
            };
            let body = self.take(length)?;
            self.pool.push((tag, body));
            self.pool.extend(matches!(tag, 5 | 6).then_some((0, body)));
        }
        self.mentions = vec![None; self.pool.len()];
        Some(())
    }

    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }

    /// Returns the bytes as a number.
    fn copy(&mut self, length: usize) -> Option<usize> {
        let bytes = self.take(length)?;
        self.resolved.extend_from_slice(bytes);
        Some(number(bytes))
    }

    fn constant(&mut self, index: usize, depth: usize) -> Option<()> {
        let (tag, body) = *self.pool.get(index).filter(|_| depth < DEEPEST)?;
        self.mentions[index] = self.mentions[index].max(Some(self.mention));
        let plain = match tag {
            7..=12 | 16 | 19 | 20 => 0,
            15 => 1,
            17 | 18 => 2,
            _ => body.len(),
        };
        self.resolved.extend([tag, (plain >> 8) as u8, plain as u8]);
        self.resolved.extend_from_slice(&body[..plain]);
        body[plain..].chunks(2).try_for_each(|part| self.constant(number(part), depth + 1))
    }

    /// In a layout, a digit is so many plain bytes, `c` a constant, `t` a table of them, and `a` the attributes.
    fn fields(&mut self, layout: &str) -> Option<()> {
        layout.bytes().try_for_each(|field| match field {
            b'c' => self.take(2).and_then(|index| self.constant(number(index), 0)),
            b't' => self.table("c"),
            b'a' => self.attributes(0),
            digit => self.copy(usize::from(digit - b'0')).map(drop),
        })
    }

    fn table(&mut self, layout: &str) -> Option<()> {
        self.repeat(2, |walk| walk.fields(layout))
    }

    fn repeat(&mut self, count_length: usize, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        (0..self.copy(count_length)?).try_for_each(|_| item(self))
    }

    fn mentioning(&mut self, mention: Mention, part: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let outer = std::mem::replace(&mut self.mention, mention);
        part(self).map(|()| self.mention = outer)
    }

    /// Walks just the next `length` bytes.
    fn within(&mut self, length: usize, part: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let (inner, after) = self.rest.split_at_checked(length)?;
        self.rest = inner;
        part(self).map(|()| self.rest = after)
    }

    fn attributes(&mut self, depth: usize) -> Option<()> {
        for _ in 0..number(self.take(2)?) {
            let index = number(self.take(2)?);
            let (name, length) = (self.pool.get(index)?.1, number(self.take(4)?));
            self.within(length, |walk| {
                // Reflection does not reach the annotations within code.
                if DEBUG_ATTRIBUTES.contains(&name) || depth > 0 && name.ends_with(b"TypeAnnotations") {
                    return Some(());
                }
                walk.resolved.extend_from_slice(name);
                walk.attribute(name, depth)
            })?;
        }
        self.resolved.push(0);
        Some(())
    }

    fn attribute(&mut self, name: &[u8], depth: usize) -> Option<()> {
        let annotations = |walk: &mut Self| walk.repeat(2, |walk| walk.annotation(0));
        match name.strip_prefix(b"RuntimeVisible").or(name.strip_prefix(b"RuntimeInvisible")).unwrap_or(name) {
            b"Code" if depth == 0 => {
                // The room for local variables depends on whether unused ones were kept for a debugger.
                self.take(4)?;
                let start = self.resolved.len();
                let length = self.copy(4)?;
                self.within(length, |walk| walk.instructions())?;
                self.table("6c")?;
                self.attributes(1)?;
                self.bodies.extend(self.separable_method.take().map(|name| (name, start..self.resolved.len())));
                Some(())
            }
            b"Deprecated" | b"Synthetic" => Some(()),
            b"ConstantValue" | b"Signature" | b"NestHost" => self.fields("c"),
            b"EnclosingMethod" => self.fields("cc"),
            b"Exceptions" | b"NestMembers" | b"PermittedSubclasses" => self.table("c"),
            b"InnerClasses" => self.table("ccc2"),
            b"BootstrapMethods" => self.table("ct"),
            b"MethodParameters" => self.repeat(1, |walk| walk.fields("c2")),
            b"Record" if self.mention == Mention::Anywhere => {
                self.mentioning(Mention::Declaration, |walk| walk.table("cca"))
            }
            b"Annotations" => self.mentioning(Mention::Declaration, annotations),
            b"ParameterAnnotations" => self.mentioning(Mention::Declaration, |walk| walk.repeat(1, annotations)),
            b"TypeAnnotations" => self.mentioning(Mention::Declaration, |walk| walk.repeat(2, Self::type_annotation)),
            b"AnnotationDefault" => self.mentioning(Mention::Declaration, |walk| walk.element(0)),
            _ => {
                self.has_unknown_part = true;
                Some(())
            }
        }
    }

    fn annotation(&mut self, depth: usize) -> Option<()> {
        self.fields("c")?;
        self.repeat(2, |walk| walk.fields("c").and_then(|()| walk.element(depth)))
    }

    fn type_annotation(&mut self) -> Option<()> {
        let target = match self.copy(1)? {
            0x13..=0x15 => "",
            0x00 | 0x01 | 0x16 => "1",
            0x10..=0x12 | 0x17 => "2",
            _ => return None,
        };
        self.fields(target)?;
        self.repeat(1, |walk| walk.fields("2"))?;
        self.annotation(0)
    }

    fn element(&mut self, depth: usize) -> Option<()> {
        match self.copy(1).filter(|_| depth < DEEPEST)? as u8 {
            b'e' => self.fields("cc"),
            b'@' => self.annotation(depth + 1),
            b'[' => self.repeat(2, |walk| walk.element(depth + 1)),
            _ => self.fields("c"),
        }
    }

    fn instructions(&mut self) -> Option<()> {
        let length = self.rest.len();
        while let Some(opcode) = self.copy(1) {
            match opcode {
                0x12 => self.take(1).and_then(|index| self.constant(number(index), 0))?,
                0xb8 => self.mentioning(Mention::StaticCall, |walk| walk.fields("c"))?,
                0x13 | 0x14 | 0xb2..=0xb7 | 0xbb | 0xbd | 0xc0 | 0xc1 => self.fields("c")?,
                0xc5 => self.fields("c1")?,
                0xb9 | 0xba => self.fields("c2")?,
                0x10 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => self.fields("1")?,
                0x11 | 0x84 | 0x99..=0xa8 | 0xc6 | 0xc7 => self.fields("2")?,
                0xc8 | 0xc9 => self.fields("4")?,
                0xc4 => self.copy(1).and_then(|widened| self.fields(if widened == 0x84 { "4" } else { "2" }))?,
                0xaa | 0xab => self.switch(opcode == 0xaa, length - self.rest.len())?,
                _ => {}
            }
        }
        Some(())
    }

    fn switch(&mut self, is_table: bool, offset: usize) -> Option<()> {
        self.copy(offset.next_multiple_of(4) - offset + 4)?;
        let first = self.copy(4)?;
        let words = if is_table { (self.copy(4)? as u32).wrapping_sub(first as u32) as usize + 1 } else { 2 * first };
        (0..words).try_for_each(|_| self.fields("4"))
    }
}
