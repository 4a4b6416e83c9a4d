//! Signs that a suite uses a database or server outside its JVMs, which forks would share.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use super::TestClass;
use crate::suite::Suite;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Service {
    name: &'static str,
    /// Part of the client's jar name. An address with no client to use it is only text.
    client: &'static str,
}

const fn service(name: &'static str, client: &'static str) -> Service {
    Service { name, client }
}

const SIGNS: [(&str, Service); 19] = [
    (":postgresql:", service("PostgreSQL", "postgresql")),
    (":mysql:", service("MySQL", "mysql")),
    (":mariadb:", service("MariaDB", "mariadb")),
    (":oracle:", service("Oracle", "ojdbc")),
    (":sqlserver:", service("SQL Server", "mssql")),
    (":db2:", service("Db2", "jcc")),
    (":h2:tcp:", service("an H2 server", "h2")),
    (":h2:ssl:", service("an H2 server", "h2")),
    (":hsqldb:hsql:", service("an HSQLDB server", "hsqldb")),
    (":derby://", service("a Derby server", "derbyclient")),
    ("mongodb://", service("MongoDB", "mongo")),
    ("mongodb+srv://", service("MongoDB", "mongo")),
    ("redis://", service("Redis", "jedis")),
    ("redis://", service("Redis", "lettuce")),
    ("redis://", service("Redis", "redisson")),
    ("redis.host", service("Redis", "redis")),
    ("amqp://", service("an AMQP broker", "amqp")),
    ("bolt://", service("Neo4j", "neo4j-java-driver")),
    (":9092", service("Kafka", "kafka-clients")),
];
const CONFIGURATION_ENDINGS: [&str; 6] = ["properties", "yml", "yaml", "xml", "conf", "toml"];
const LARGEST_CONFIGURATION: u64 = 256 << 10;

pub fn named_in(text: &str) -> impl Iterator<Item = Service> {
    // `jdbc:tc:` asks Testcontainers for a database of the fork's own.
    let plausible = (text.contains(':') || text.contains(".host")) && !text.contains("jdbc:tc:");
    let signs = if plausible { &SIGNS[..] } else { &[] };
    signs.iter().filter(move |(sign, _)| text.contains(sign)).map(|(_, service)| *service)
}

/// Says which service the suite seems to use and where that shows, never with the address itself.
pub fn outside_service(suite: &Suite, classes: &[TestClass]) -> Option<String> {
    let usable: Vec<Service> =
        SIGNS.iter().map(|(_, service)| *service).filter(|service| suite.has_jar(service.client)).collect();
    if usable.is_empty() {
        return None;
    }
    let in_text = |text: &str| {
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        lines.flat_map(named_in).find(|service| usable.contains(service))
    };
    let sighting = |place: &str, service: Service| format!("{place} names {}", service.name);
    let in_classes = || {
        classes.iter().find_map(|class| {
            Some(sighting(&class.name, *class.facts.services.iter().find(|service| usable.contains(service))?))
        })
    };
    let in_properties = || {
        let environment =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let arguments = suite.jvm_args.iter().map(|arg| ("a JVM argument".to_string(), arg.clone()));
        let mut all = suite.properties.iter().cloned().chain(arguments).chain(environment);
        all.find_map(|(name, value)| Some(sighting(&name, in_text(&value)?)))
    };
    let in_files = || {
        configuration_files(suite, classes).find_map(|path| {
            let service = in_text(&String::from_utf8_lossy(&fs::read(&path).ok()?))?;
            Some(sighting(&path.file_name()?.to_string_lossy(), service))
        })
    };
    in_classes().or_else(in_properties).or_else(in_files)
}

/// Every configuration file among the tests, and the application's own where tests would load it.
fn configuration_files(suite: &Suite, classes: &[TestClass]) -> impl Iterator<Item = std::path::PathBuf> {
    let boots = classes.iter().any(|class| class.facts.boots);
    let profile = suite.property("spring.profiles.active").unwrap_or("test");
    let loaded_by_tests = move |path: &Path| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let for_profile =
            stem.strip_prefix("application-").is_some_and(|name| profile.split(',').any(|active| active == name));
        stem == "persistence" || stem == "hibernate.cfg" || boots && (stem == "application" || for_profile)
    };
    let walk = |folder, depth| {
        let entries = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().flatten();
        entries
            .filter(|entry| {
                entry
                    .path()
                    .extension()
                    .is_some_and(|ending| CONFIGURATION_ENDINGS.iter().any(|known| ending == *known))
            })
            .filter(|entry| entry.metadata().is_ok_and(|file| file.len() <= LARGEST_CONFIGURATION))
            .map(walkdir::DirEntry::into_path)
    };
    let of_tests = suite.test_folders.iter().flat_map(move |folder| walk(folder, usize::MAX));
    of_tests.chain(
        suite.class_path.iter().flat_map(move |folder| walk(folder, 2)).filter(move |path| loaded_by_tests(path)),
    )
}
