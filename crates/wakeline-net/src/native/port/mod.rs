//! A host's UDP port. One thread reads the socket, and the connections are split into shards, with a thread for each.
//!
//! A shard shares nothing with the others but the socket. It gets a batch of packets from the reader, or a whole tick's
//! datagrams from the tick loop, so no connection has a task, a lock or a timer of its own.

pub(crate) mod flow;
pub(super) mod framing;
pub(super) mod mailbox;
mod reader;
mod routing;
mod session;
pub(super) mod shard;
#[cfg(test)]
mod soak;
mod socket;
mod worker;

use std::{
    net::SocketAddr,
    num::NonZero,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
};

use mio::{Poll, Token, Waker};

use self::{
    flow::Flow,
    mailbox::Mailbox,
    reader::Reader,
    routing::Routing,
    shard::{Settings, Shard},
    socket::{Socket, Writer},
    worker::Worker,
};
use crate::{error::Error, native::quic::runtime::yield_to_the_simulation};

/// A thread for fewer would spend more on waking than on packets.
const PLAYERS_PER_SHARD: usize = 500;

/// Dropping it closes the port, once the last farewells have gone out.
pub(super) struct Port {
    socket: Arc<Socket>,
    pub(super) address: SocketAddr,
    pub(super) mailboxes: Arc<[Mailbox]>,
    workers: Vec<JoinHandle<()>>,
    reader: Option<JoinHandle<()>>,
    reader_should_stop: Arc<AtomicBool>,
    reader_waker: Waker,
}

impl Port {
    pub(super) fn open(address: SocketAddr, settings: &Settings) -> Result<Self, Error> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let shards = settings.admission.max_players().div_ceil(PLAYERS_PER_SHARD).clamp(1, cores);
        let routing = Routing::new(shards);
        let poll = Poll::new().map_err(Error::system)?;
        let socket = Arc::new(Socket::open(address, poll.registry())?);
        let mut port = Self {
            address: socket.address()?,
            socket,
            mailboxes: (0..shards).map(|_| Mailbox::default()).collect(),
            workers: Vec::new(),
            reader: None,
            reader_should_stop: Arc::default(),
            reader_waker: Waker::new(poll.registry(), Token(1)).map_err(Error::system)?,
        };
        for index in 0..shards {
            let worker = Worker {
                shard: Shard::new(index, &routing, settings),
                writer: Writer::new(port.socket.clone()),
                mailboxes: port.mailboxes.clone(),
                index,
            };
            port.workers.push(spawn(format!("wakeline-net-{index}"), move || {
                yield_to_the_simulation();
                worker.run();
            })?);
        }
        let reader = Reader {
            socket: port.socket.clone(),
            poll,
            routing,
            mailboxes: port.mailboxes.clone(),
            admission: settings.admission.clone(),
            should_stop: port.reader_should_stop.clone(),
        };
        port.reader = Some(spawn("wakeline-read".into(), move || reader.run())?);
        Ok(port)
    }

    /// What it has sent, and received.
    pub(super) fn flows(&self) -> (Flow, Flow) {
        (self.socket.sent.read(), self.socket.received.read())
    }
}

fn spawn(name: String, run: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>, Error> {
    thread::Builder::new().name(name).spawn(run).map_err(Error::system)
}

impl Drop for Port {
    fn drop(&mut self) {
        self.mailboxes.iter().for_each(Mailbox::stop);
        // A thread's panic has already been printed.
        for worker in self.workers.drain(..) {
            _ = worker.join();
        }
        self.reader_should_stop.store(true, Ordering::Relaxed);
        if let (Ok(()), Some(reader)) = (self.reader_waker.wake(), self.reader.take()) {
            _ = reader.join();
        }
    }
}
