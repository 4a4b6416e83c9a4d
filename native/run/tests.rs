use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::Build;
use crate::wire::Message;

/// Plays the host and the fork of a suite with one class.
struct Play {
    build: Build,
    port: u16,
    token: String,
    _folder: tempfile::TempDir,
}

impl Play {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let request = ["root", "history", "scratch"]
            .iter()
            .fold(Message::new("build"), |request, key| request.with(key, folder.path().display()));
        let Ok(build) = Build::open(&request) else { panic!("the build was refused") };
        build.call(&Message::new("run").with("name", "suite").with("class", "ATest"));
        let mut play = Self { build, port: 0, token: String::new(), _folder: folder };
        let ticket = play.await_order("start").text("ticket");
        let (port, token) = ticket.split_once(':').unwrap();
        (play.port, play.token) = (port.parse().unwrap(), token.into());
        play
    }

    fn await_order(&self, verb: &str) -> Message {
        let orders = std::iter::repeat_with(|| self.build.call(&Message::new("next").with("suite", 0)));
        orders.take(300).find(|order| order.verb == verb).expect("the order comes")
    }

    fn connect(&self, greeting: &[u8]) -> TcpStream {
        let mut socket = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        socket.write_all(greeting).unwrap();
        socket
    }
}

fn hello(token: &str) -> Vec<u8> {
    Message::new("hello").with("token", token).encode()
}

fn is_dropped(mut socket: TcpStream) -> bool {
    !matches!(socket.read(&mut [0]), Ok(1))
}

#[test]
fn only_the_first_connection_with_the_token_is_served() {
    let play = Play::start();

    assert!(is_dropped(play.connect(&hello("guess"))));
    assert!(is_dropped(play.connect(b"GET / HTTP/1.1\r\n\r\n")));
    let mut fork = play.connect(&hello(&play.token));
    assert_eq!(Message::read(&mut fork, 1 << 20).unwrap().verb, "welcome");
    assert!(is_dropped(play.connect(&hello(&play.token))));
}

#[test]
fn a_fork_that_sends_too_much_is_dropped_and_not_left_waiting() {
    let play = Play::start();
    let mut fork = play.connect(&hello(&play.token));
    Message::read(&mut fork, 1 << 20).unwrap();
    fork.set_write_timeout(Some(Duration::from_secs(30))).unwrap();

    fork.write_all(&Message::new("footprint").with("input", "x".repeat(65 << 20)).encode()).unwrap();

    assert!(is_dropped(fork));
}

#[test]
fn a_planned_test_that_is_never_reported_fails_the_build_by_name() {
    let play = Play::start();
    let mut fork = play.connect(&hello(&play.token));
    let said = [
        Message::new("next"),
        Message::new("planned").with("class", 0).with_all("id", ["ran", "vanished\x1b[2J"]),
        Message::new("accounted").with("id", "ran"),
        Message::new("done"),
    ];
    said.iter().for_each(|message| fork.write_all(&message.encode()).unwrap());
    Message::read(&mut fork, 1 << 20).unwrap();
    let unit = Message::read(&mut fork, 1 << 20).unwrap().text("unit");
    drop(fork);
    play.build.call(&Message::new("delivered").with("fork", 1).with("unit", unit));
    play.build.call(&Message::new("exited").with("fork", 1));

    assert_eq!(play.await_order("finish").text("fault"), r"evenfork suite: ATest never reported vanished\u{1b}[2J");
}
