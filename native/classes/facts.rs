//! The facts that one class file holds.

use std::collections::BTreeSet;

use cafebabe::attributes::{Annotation, AnnotationElementValue as Value, AttributeData, AttributeInfo};
use cafebabe::constant_pool::{ConstantPoolItem, LiteralConstant};
use cafebabe::descriptors::FieldType;
use cafebabe::{ClassAccessFlags, ParseOptions};

use super::services::{self, Service};

/// JUnit's and Pioneer's names for state that each JVM has its own copy of.
const JVM_RESOURCES: [&str; 4] = ["java.lang.System.", "java.util.Locale.", "java.util.TimeZone.", "org.junitpioneer."];
const FRAMEWORKS: [&str; 5] = ["java/", "kotlin/", "groovy/", "org/junit/", "org/testng/"];

/// A named resource that holds across forks and modules.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lock {
    pub name: String,
    pub read_only: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Facts {
    /// Changes when any of the class files does.
    pub digest: u64,
    pub bytes: usize,
    pub is_abstract: bool,
    pub test_methods: usize,
    pub sleeps: bool,
    pub assumes: bool,
    /// It starts an application context, which takes seconds.
    pub boots: bool,
    /// Equal for classes that can share an application context or a container; 0 if it has neither.
    pub fixture: u64,
    /// It goes through all of the JDK's locales, whose data each JVM then loads and caches.
    pub walks_locales: bool,
    pub isolated: bool,
    pub locks: BTreeSet<Lock>,
    pub services: BTreeSet<Service>,
    pub testng: TestNg,
}

#[derive(Debug, Clone, Default)]
pub struct TestNg {
    pub has_tests: bool,
    /// The classes, among this one and its ancestors, that set up or tear down a whole suite.
    pub suite_set_ups: BTreeSet<String>,
    pub groups: BTreeSet<String>,
    pub needed_groups: BTreeSet<String>,
    pub needed_classes: BTreeSet<String>,
}

pub struct ClassFile {
    pub facts: Facts,
    /// Ancestors, nested classes and annotation types, whose facts count for this class too.
    pub relatives: BTreeSet<String>,
}

impl Facts {
    pub fn absorb(&mut self, other: &Self) {
        self.digest = self.digest.wrapping_add(other.digest);
        self.bytes += other.bytes;
        self.test_methods += other.test_methods;
        self.sleeps |= other.sleeps;
        self.assumes |= other.assumes;
        self.boots |= other.boots;
        self.fixture = self.fixture.wrapping_add(other.fixture);
        self.walks_locales |= other.walks_locales;
        self.isolated |= other.isolated;
        self.locks.extend(other.locks.iter().cloned());
        self.services.extend(&other.services);
        let (mine, theirs) = (&mut self.testng, &other.testng);
        mine.has_tests |= theirs.has_tests;
        mine.suite_set_ups.extend(theirs.suite_set_ups.iter().cloned());
        mine.groups.extend(theirs.groups.iter().cloned());
        mine.needed_groups.extend(theirs.needed_groups.iter().cloned());
        mine.needed_classes.extend(theirs.needed_classes.iter().cloned());
    }
}

/// A file that does not parse has no facts; the fork's JVM reports what is wrong with it.
pub fn parse(bytes: &[u8]) -> Option<ClassFile> {
    let class = cafebabe::parse_class_with_options(bytes, ParseOptions::default().parse_bytecode(false)).ok()?;
    let mut file = ClassFile { facts: Facts::default(), relatives: BTreeSet::new() };
    file.facts.digest = digest(bytes);
    file.facts.fixture = super::fixture::key(&class);
    file.facts.bytes = bytes.len();
    file.facts.is_abstract = class.access_flags.contains(ClassAccessFlags::ABSTRACT);
    for ancestor in class.super_class.iter().chain(&class.interfaces) {
        file.relate(ancestor);
    }
    for attribute in &class.attributes {
        if let AttributeData::InnerClasses(entries) = &attribute.data {
            let own = entries.iter().filter(|entry| entry.outer_class_info.as_deref() == Some(&*class.this_class));
            own.for_each(|entry| file.relate(&entry.inner_class_info));
        }
    }
    annotations(&class.attributes).for_each(|annotation| file.note_annotation(&class.this_class, annotation));
    for method in &class.methods {
        let mut is_test = method.name.starts_with("test");
        for annotation in annotations(&method.attributes) {
            file.note_annotation(&class.this_class, annotation);
            let simple_name = type_name(annotation).rsplit('/').next().unwrap_or_default();
            is_test |= simple_name.contains("Test") || simple_name == "FeatureMetadata";
        }
        file.facts.test_methods += usize::from(is_test);
    }
    class.constantpool_iter().for_each(|constant| file.note_constant(&constant));
    Some(file)
}

pub fn digest(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(*blake3::hash(bytes).as_bytes().first_chunk().expect("a hash has 32 bytes"))
}

impl ClassFile {
    fn relate(&mut self, internal_name: &str) {
        if !FRAMEWORKS.iter().any(|prefix| internal_name.starts_with(prefix)) {
            self.relatives.insert(internal_name.replace('/', "."));
        }
    }

    fn note_constant(&mut self, constant: &ConstantPoolItem) {
        match constant {
            ConstantPoolItem::MethodRef(method) => {
                self.facts.sleeps |= matches!(method.name_and_type.name.as_ref(), "sleep" | "await" | "delay");
                self.facts.walks_locales |= super::fixture::lists_locales(&method.name_and_type.name);
                self.facts.assumes |=
                    ["/Assumptions", "/Assume", "/SkipException"].iter().any(|name| method.class_name.ends_with(name));
            }
            ConstantPoolItem::LiteralConstant(LiteralConstant::String(text)) => {
                self.facts.services.extend(services::named_in(text));
            }
            _ => {}
        }
    }

    fn note_annotation(&mut self, class: &str, annotation: &Annotation) {
        let name = type_name(annotation);
        self.relate(name);
        for element in &annotation.elements {
            for value in flatten(&element.value) {
                match value {
                    Value::AnnotationValue(repeated) => self.note_annotation(class, repeated),
                    Value::StringConstant(text) => {
                        self.facts.services.extend(services::named_in(text));
                        self.facts.walks_locales |= super::fixture::lists_locales(text);
                    }
                    _ => {}
                }
            }
        }
        let facts = &mut self.facts;
        match name {
            "org/junit/jupiter/api/parallel/Isolated" | "spock/lang/Isolated" => facts.isolated = true,
            "org/junit/jupiter/api/parallel/ResourceLock" | "spock/lang/ResourceLock" => {
                let read_only = texts(annotation, "mode").any(|mode| mode == "READ");
                let shared_between_jvms = |name: &&str| !JVM_RESOURCES.iter().any(|prefix| name.starts_with(prefix));
                // A provider computes its locks at run time, so all users of one provider share a lock.
                let names =
                    texts(annotation, "value").filter(shared_between_jvms).chain(texts(annotation, "providers"));
                facts.locks.extend(names.map(|name| Lock { name: name.into(), read_only }));
            }
            _ if name.ends_with("/NotThreadSafe") => {
                facts.locks.insert(Lock { name: "NotThreadSafe".into(), read_only: false });
            }
            _ if super::fixture::starts_a_context(name) => facts.boots = true,
            _ => {
                if let Some(simple_name) = name.strip_prefix("org/testng/annotations/") {
                    facts.testng.note(class, simple_name, annotation);
                }
            }
        }
    }
}

impl TestNg {
    fn note(&mut self, class: &str, simple_name: &str, annotation: &Annotation) {
        match simple_name {
            "Test" | "Factory" => self.has_tests = true,
            // A listener that one class declares hears the whole suite.
            "BeforeSuite" | "AfterSuite" | "BeforeTest" | "AfterTest" | "BeforeGroups" | "AfterGroups"
            | "Listeners" => {
                self.suite_set_ups.insert(class.replace('/', "."));
            }
            _ => {}
        }
        self.groups.extend(texts(annotation, "groups").map(String::from));
        self.needed_groups.extend(texts(annotation, "dependsOnGroups").map(String::from));
        let qualified = texts(annotation, "dependsOnMethods").filter_map(|method| method.rsplit_once('.'));
        self.needed_classes.extend(qualified.map(|(class, _)| class.into()));
    }
}

pub(super) fn annotations<'a, 'file>(
    attributes: &'a [AttributeInfo<'file>],
) -> impl Iterator<Item = &'a Annotation<'file>> {
    attributes.iter().flat_map(|attribute| match &attribute.data {
        AttributeData::RuntimeVisibleAnnotations(found) | AttributeData::RuntimeInvisibleAnnotations(found) => {
            found.as_slice()
        }
        _ => &[],
    })
}

pub(super) fn type_name<'a>(annotation: &'a Annotation) -> &'a str {
    match &annotation.type_descriptor.field_type {
        FieldType::Object(name) => name,
        _ => "",
    }
}

fn flatten<'a, 'file>(value: &'a Value<'file>) -> &'a [Value<'file>] {
    match value {
        Value::ArrayValue(values) => values,
        single => std::slice::from_ref(single),
    }
}

fn texts<'a>(annotation: &'a Annotation, element: &'a str) -> impl Iterator<Item = &'a str> {
    let named = annotation.elements.iter().filter(move |found| found.name == element);
    named.flat_map(|found| flatten(&found.value)).filter_map(|value| match value {
        Value::StringConstant(text)
        | Value::EnumConstant { const_name: text, .. }
        | Value::ClassLiteral { class_name: text } => Some(text.as_ref()),
        _ => None,
    })
}
