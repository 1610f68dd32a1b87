//! The ways out to clients, and the task that sends a tick's datagrams along them.

use std::{ops::Range, sync::Arc, time::Instant};

use bytes::Bytes;
use tokio::sync::mpsc::{self, Sender};

use super::quic;
use crate::{
    Error,
    line::{CRASHED, Delivery},
};

/// How many ticks' datagrams can wait for the transport. Beyond it the ticks wait, and so the game slows evenly.
const MAX_BATCHES: usize = 8;

/// The way to one client. A datagram may be lost, and a broken connection is reported by its reader.
pub(crate) trait Outlet: Send + Sync {
    fn send(&self, datagram: Bytes);

    fn close(&self, farewell: &[u8]);

    /// Closes it because the rules have panicked.
    fn abort(&self) {}

    /// How many bytes it can queue.
    fn room(&self) -> usize {
        usize::MAX
    }

    fn is_local(&self) -> bool {
        false
    }

    fn lost_packets(&self) -> u64 {
        0
    }
}

impl Outlet for quinn::Connection {
    fn send(&self, datagram: Bytes) {
        _ = self.send_datagram(datagram);
    }

    fn close(&self, farewell: &[u8]) {
        self.close(0_u32.into(), farewell);
    }

    fn abort(&self) {
        self.close(CRASHED.into(), &[]);
    }

    fn room(&self) -> usize {
        self.datagram_send_buffer_space()
    }

    fn lost_packets(&self) -> u64 {
        self.stats().path.lost_packets
    }
}

/// To the host's own player.
impl Outlet for Sender<Delivery> {
    fn send(&self, datagram: Bytes) {
        _ = self.try_send(Delivery::Datagram(Instant::now(), datagram));
    }

    fn close(&self, farewell: &[u8]) {
        _ = self.try_send(Delivery::Farewell(Bytes::copy_from_slice(farewell)));
    }

    fn abort(&self) {
        _ = self.try_send(Delivery::of_close(CRASHED.into(), Bytes::new()));
    }

    fn is_local(&self) -> bool {
        true
    }
}

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    datagrams: Vec<(Arc<dyn Outlet>, Range<usize>)>,
}

/// Each send wakes the transport's threads, which would then take the core from a tick that is still running.
/// So a tick's datagrams leave together once it is over.
pub(crate) struct Courier {
    batch: Batch,
    batches: Sender<Batch>,
}

impl Courier {
    pub(crate) fn start() -> Result<Self, Error> {
        let (batches, mut receiver) = mpsc::channel(MAX_BATCHES);
        quic::runtime()?.spawn(async move {
            while let Some(Batch { bytes, datagrams }) = receiver.recv().await {
                for (outlet, range) in datagrams {
                    outlet.send(Bytes::copy_from_slice(&bytes[range]));
                    tokio::task::coop::consume_budget().await;
                }
            }
        });
        Ok(Self { batch: Batch::default(), batches })
    }

    pub(crate) fn add(&mut self, outlet: Arc<dyn Outlet>, datagram: &[u8]) {
        let Batch { bytes, datagrams } = &mut self.batch;
        datagrams.push((outlet, bytes.len()..bytes.len() + datagram.len()));
        bytes.extend_from_slice(datagram);
    }

    pub(crate) fn dispatch(&mut self) {
        if !self.batch.datagrams.is_empty() {
            // The next is much the same size, and growing would copy it over and over.
            let Batch { bytes, datagrams } = &self.batch;
            let next = Batch {
                bytes: Vec::with_capacity(bytes.len() * 5 / 4),
                datagrams: Vec::with_capacity(datagrams.len()),
            };
            _ = self.batches.blocking_send(std::mem::replace(&mut self.batch, next));
        }
    }
}
