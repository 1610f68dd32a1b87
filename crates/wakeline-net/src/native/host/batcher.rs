//! Holds a tick's datagrams back, and sends them together once the tick is over. Each send wakes the transport's
//! threads, which would otherwise take the core from a tick that is still running.

use std::{ops::Range, sync::Arc, time::Duration};

use bytes::Bytes;
use tokio::sync::mpsc::{self, Sender};

use crate::{
    error::Error,
    native::{peer::sender::PeerSender, quic::runtime::runtime},
};

/// How long a tick's datagrams can wait for the transport. Beyond it the ticks wait, and so the game slows evenly.
const LONGEST_WAIT: Duration = Duration::from_millis(133);

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    datagrams: Vec<(Arc<dyn PeerSender>, Range<usize>)>,
}

pub(super) struct Batcher {
    batch: Batch,
    batches: Sender<Batch>,
}

impl Batcher {
    pub(super) fn start(tick_duration: Duration) -> Result<Self, Error> {
        let ticks = LONGEST_WAIT.div_duration_f32(tick_duration).ceil() as usize;
        let (batches, mut receiver) = mpsc::channel(ticks);
        runtime()?.spawn(async move {
            while let Some(Batch { bytes, datagrams }) = receiver.recv().await {
                for (sender, range) in datagrams {
                    sender.send(Bytes::copy_from_slice(&bytes[range]));
                    tokio::task::coop::consume_budget().await;
                }
            }
        });
        Ok(Self { batch: Batch::default(), batches })
    }

    pub(super) fn add(&mut self, sender: Arc<dyn PeerSender>, datagram: &[u8]) {
        let Batch { bytes, datagrams } = &mut self.batch;
        datagrams.push((sender, bytes.len()..bytes.len() + datagram.len()));
        bytes.extend_from_slice(datagram);
    }

    pub(super) fn flush(&mut self) {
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
