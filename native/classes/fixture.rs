//! Tells from a class file which application context, container or cache of the JDK its tests use.
//!
//! A wrong guess costs time and nothing else: it only steers which fork gets a class.

use cafebabe::ClassFile;
use cafebabe::descriptors::FieldType;

use super::facts::{annotations, digest, type_name};

const CONTEXT_STARTERS: [&str; 5] =
    ["/ContextConfiguration", "/SpringJUnitConfig", "/SpringJUnitWebConfig", "/QuarkusTest", "/MicronautTest"];
/// Spring caches one context for each combination of these.
const CONTEXT_MODIFIERS: [&str; 4] = ["/ActiveProfiles", "/TestPropertySource", "/Import", "/TestProfile"];
const BEAN_OVERRIDES: [&str; 4] = ["/MockBean", "/SpyBean", "/MockitoBean", "/MockitoSpyBean"];

pub fn starts_a_context(annotation: &str) -> bool {
    annotation.starts_with("org/springframework/boot/") && annotation.contains("/test/")
        || is_one_of(annotation, &CONTEXT_STARTERS)
}

/// Whether this name of a method, in code or in a `@MethodSource`, is `getAvailableLocales` or a wrapper of it.
pub fn lists_locales(method: &str) -> bool {
    method.contains("vailableLocale")
}

/// A sum, so that the keys of a class and its ancestors add up in any order.
pub fn key(class: &ClassFile) -> u64 {
    let configuration = annotations(&class.attributes)
        .filter(|found| starts_a_context(type_name(found)) || is_one_of(type_name(found), &CONTEXT_MODIFIERS))
        .map(|annotation| format!("{annotation:?}"));
    let fields = class.fields.iter().filter_map(|field| {
        let FieldType::Object(kind) = &field.descriptor.field_type else { return None };
        let overrides = annotations(&field.attributes).any(|found| is_one_of(type_name(found), &BEAN_OVERRIDES));
        let container = kind.starts_with("org/testcontainers/").then(|| class.this_class.to_string());
        container.or(overrides.then(|| kind.to_string()))
    });
    configuration.chain(fields).fold(0, |sum, part| sum.wrapping_add(digest(part.as_bytes())))
}

fn is_one_of(annotation: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| annotation.ends_with(ending))
}
