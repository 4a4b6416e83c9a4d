use super::*;

fn load(bytes: &[u8]) -> Result<Settings, String> {
    let root = tempfile::tempdir().unwrap();
    std::fs::write(root.path().join(FILE_NAME), bytes).unwrap();
    let loaded = Settings::load(root.path()).map_err(|error| error.to_string())?;
    Ok(Settings { root: PathBuf::new(), ..loaded })
}

const SAMPLE: &str = "# café\nforks = 3\nflaky = \"fail\"\n\n[[rule]]\nclasses = [\"*Été*\"]\nlock = \"db\"\n";

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let clean = load(SAMPLE.as_bytes()).unwrap();
    let crlf = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    let utf16: Vec<u8> = crlf.encode_utf16().flat_map(u16::to_le_bytes).collect();

    assert_eq!((clean.forks, clean.fail_on_flaky, clean.rules.len()), (Forks::Exactly(3), true, 1));
    assert_eq!(load(crlf.as_bytes()).unwrap(), clean);
    assert_eq!(load(&utf16).unwrap(), clean);
}

#[test]
fn mistakes_name_their_line_and_a_remedy() {
    let cases: [(&[u8], &str); 15] = [
        (b"benign = [\n\"feild a.B#c\"]", "did you mean `field`?"),
        (b"benign = [\n\"a.B#c\"]", ":2: `benign` takes a kind"),
        (b"benign = \"field a.B.c\"", "needs a # before"),
        (
            b"\nFroks = 2",
            ":2: unknown key `Froks` (the keys are skip, forks, history, flaky, record, benign, select, coverage, shard, plan, rule); did you mean `forks`?",
        ),
        (b"forks = \"atuo\"", ":1: `forks` is \"auto\" or a number from 1 to 1024, not \"atuo\"; did you mean `auto`?"),
        (b"forks = 0", "not \"0\""),
        (b"forks = auto", "a line looks like forks = \"auto\""),
        (b"flaky = \"fial\"", "did you mean `fail`?"),
        (b"history = \"C:\\Users\\me\"", "single quotes"),
        (b"history = \"C:\\temp\"", "single quotes"),
        (b"history = \"caf\xe9\"", "save the file as UTF-8"),
        (b"[[rule]]\nalone = true", ":1: this rule names no class"),
        (b"[[rule]]\nclasses = \"A\"", "this rule does nothing"),
        (b"[[rule]]\nclasses = [\"**/ATest.java\"]\nalone = true", ":2: \"**/ATest.java\" is not one class name"),
        (b"[[rule]]\nclasses = \"A\"\nforks = 2", ":3: `forks` is no part of a rule"),
    ];
    for (file, expected) in cases {
        let error = load(file).unwrap_err();
        assert!(error.contains(FILE_NAME) && error.contains(expected), "{error}");
    }
    assert!(load(&vec![b' '; 2 << 20]).unwrap_err().contains("larger than 1 MB"));
}

#[test]
fn properties_override_the_file() {
    let properties = |name: &str, value: &str| [(name.to_string(), value.to_string())];
    let file = load(SAMPLE.as_bytes()).unwrap();

    assert_eq!(file.clone().overridden(&properties("evenfork.forks", "auto")).unwrap().forks, Forks::Auto);
    assert!(file.clone().overridden(&properties("evenfork.skip", "")).unwrap().skip);
    assert!(
        file.overridden(&properties("evenfork.skpi", "true"))
            .unwrap_err()
            .to_string()
            .ends_with("did you mean `skip`?")
    );
}

#[test]
fn a_printed_rule_reads_back() {
    let effect = Effect { alone: true, lock: Some("a \"b\"".into()), together: true, fresh: true, unsplit: true };
    let rule = Rule { classes: vec!["b.Outer$Inner".into(), "A*".into()], effect };

    assert_eq!(load(rule.to_string().as_bytes()).unwrap().rules, std::slice::from_ref(&rule));
    assert_eq!(rule.select(["a.ATest", "a.BTest", "b.Outer$Inner"].into_iter()), [2, 0]);
}
