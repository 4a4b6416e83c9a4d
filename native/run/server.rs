//! The loopback socket on which forks ask for work.

use std::io::{self, BufReader};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Shared;
use crate::wire::Message;

const HELLO_WAIT: Duration = Duration::from_secs(30);
const HELLO_LIMIT: usize = 1 << 10;
const MESSAGE_LIMIT: usize = 64 << 20;

pub struct Server {
    port: u16,
    acceptor: Option<JoinHandle<()>>,
}

pub fn bind() -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
}

impl Server {
    pub fn start(listener: TcpListener, port: u16, shared: &Arc<Shared>) -> Self {
        let shared = Arc::clone(shared);
        let acceptor = thread::Builder::new().name("evenfork-accept".into()).spawn(move || accept(&listener, &shared));
        Self { port, acceptor: Some(acceptor.expect("a thread can be started")) }
    }

    /// Ends every thread. The build must have been shut down.
    pub fn stop(&mut self) {
        // Nothing portable interrupts `accept`, but a connection does.
        if TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).is_ok() {
            self.acceptor.take().map(JoinHandle::join);
        }
    }
}

fn accept(listener: &TcpListener, shared: &Arc<Shared>) {
    let mut readers: Vec<(Arc<TcpStream>, JoinHandle<()>)> = Vec::new();
    for socket in listener.incoming() {
        if shared.lock().is_shut_down {
            break;
        }
        readers.retain(|(_, reader)| !reader.is_finished());
        let Ok(socket) = socket.map(Arc::new) else { continue };
        let (shared, own) = (Arc::clone(shared), Arc::clone(&socket));
        let reader = thread::Builder::new().name("evenfork-fork".into()).spawn(move || {
            // However the connection ends, the fork's exit tells the rest.
            let _ = serve(&own, &shared);
            let _ = own.shutdown(Shutdown::Both);
        });
        readers.extend(reader.map(|reader| (socket, reader)));
    }
    for (socket, reader) in readers {
        let _ = socket.shutdown(Shutdown::Both);
        let _ = reader.join();
    }
}

fn serve(socket: &Arc<TcpStream>, shared: &Shared) -> io::Result<()> {
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(HELLO_WAIT))?;
    let mut input = BufReader::new(&**socket);
    let hello = Message::read(&mut input, HELLO_LIMIT)?;
    socket.set_read_timeout(None)?;
    let Some(fork) = shared.update(|state| state.connected(&hello, socket)) else {
        return Ok(());
    };
    while let Ok(message) = Message::read(&mut input, MESSAGE_LIMIT) {
        shared.update(|state| state.received(fork, &message));
    }
    shared.update(|state| state.disconnected(fork));
    // A fork that is still sending a message which was refused would otherwise wait for ever.
    socket.shutdown(Shutdown::Write)?;
    io::copy(&mut input, &mut io::sink()).map(drop)
}
