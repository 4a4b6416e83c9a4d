//! Which of the project's classes a class file or a resource leads to.

use super::outline::{Mention, Outline};

/// Libraries that search the class path for classes.
const SCANNERS: [&str; 15] = [
    "org/springframework/test/",
    "org/springframework/boot/",
    "org/springframework/context/",
    "io/quarkus/",
    "io/micronaut/",
    "io/cucumber/",
    "io/github/classgraph/",
    "org/reflections/",
    "com/google/common/reflect/ClassPath",
    "org/junit/platform/suite/",
    "org/junit/platform/launcher/",
    "org/jboss/weld/",
    "org/jboss/arquillian/",
    "jakarta/persistence/Persistence",
    "javax/persistence/Persistence",
];
const CLASS_FILE_READERS: [&str; 3] =
    ["com/tngtech/archunit/", "org/objectweb/asm/ClassReader", "java/lang/classfile/"];
/// The start of a class's description in serialized data, whose name is shorter than 256 bytes.
const SERIALIZED_CLASS: [u8; 2] = [0x72, 0];

/// What a class can get at without naming it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    #[default]
    Named,
    AllClasses,
    /// With their debug information.
    AllClassFiles,
}

#[derive(Debug, Default)]
pub struct Links {
    /// Entries of the class path.
    pub targets: Vec<(u32, Mention)>,
    pub sight: Sight,
}

/// Finds the entry for a class's name, given with slashes.
pub trait Find: Fn(&str) -> Option<u32> {}
impl<F: Fn(&str) -> Option<u32>> Find for F {}

impl Links {
    pub fn of_class(outline: &Outline, find: &impl Find) -> Self {
        let mut links = Self::default();
        for &(text, mention) in &outline.texts {
            if text == b".class" || text.ends_with(b"\x01.class") || text.ends_with(b".class") && text.contains(&b'/') {
                links.sight = Sight::AllClassFiles;
            }
            for word in words(text) {
                // In a descriptor, a class's name follows an L, and that may follow primitive types.
                let described = word.trim_start_matches(['B', 'C', 'D', 'F', 'I', 'J', 'S', 'Z']).strip_prefix('L');
                for name in std::iter::once(word).chain(described) {
                    links.note(name, mention, find);
                }
            }
        }
        for call in &outline.calls {
            links.sight = links.sight.max(match call {
                (b"java/lang/StackTraceElement" | b"java/lang/StackWalker$StackFrame", b"getLineNumber") => {
                    Sight::AllClassFiles
                }
                (b"java/lang/Class", b"forName")
                | (_, b"loadClass" | b"findClass")
                | (b"java/lang/ProcessBuilder", b"start")
                | (b"java/lang/Runtime", b"exec") => Sight::AllClasses,
                _ => Sight::Named,
            });
        }
        links.tidied()
    }

    /// Libraries load the classes that service lists, configuration files and serialized objects name.
    pub fn of_resource(bytes: &[u8], find: &impl Find) -> Self {
        let markers = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(&SERIALIZED_CLASS));
        let serialized = markers.filter_map(|at| bytes.get(at + 3..at + 3 + usize::from(*bytes.get(at + 2)?)));
        let names = serialized.chain([bytes]).flat_map(words).filter(|word| word.contains('.'));
        let targets = names.filter_map(|name| find_dotted(name, find)).map(|target| (target, Mention::Anywhere));
        Self { targets: targets.collect(), sight: Sight::Named }.tidied()
    }

    fn note(&mut self, name: &str, mention: Mention, find: &impl Find) {
        if name.starts_with("java/lang/") && !name.starts_with("java/lang/c") {
            return;
        }
        if let Some(target) = if name.contains('.') { find_dotted(name, find) } else { find(name) } {
            self.targets.push((target, mention));
        } else if CLASS_FILE_READERS.iter().any(|prefix| name.starts_with(prefix)) {
            self.sight = Sight::AllClassFiles;
        } else if SCANNERS.iter().any(|prefix| name.starts_with(prefix)) {
            self.sight = self.sight.max(Sight::AllClasses);
        }
    }

    fn tidied(mut self) -> Self {
        self.targets.sort_unstable_by(|a, b| b.cmp(a));
        self.targets.dedup_by_key(|(target, _)| *target);
        self.targets.shrink_to_fit();
        self
    }
}

/// A member's name may follow the class's.
fn find_dotted(name: &str, find: &impl Find) -> Option<u32> {
    let name = name.replace('.', "/");
    find(&name).or_else(|| find(name.rsplit_once('/')?.0))
}

fn words(text: &[u8]) -> impl Iterator<Item = &str> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_$/.".contains(byte);
    text.split(move |byte| !is_in_name(byte))
        .filter(|word| !word.is_empty())
        .filter_map(|word| str::from_utf8(word).ok())
}
