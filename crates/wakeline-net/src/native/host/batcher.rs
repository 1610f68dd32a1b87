//! Holds a tick's datagrams back, and hands them over together once the tick is over. Each hand-over wakes one of the
//! transport's threads, which would otherwise take the core from a tick that is still running.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use wakeline::PeerId;

use crate::native::{
    batch::Batch,
    peer::sender::{Order, PeerSender, Route},
    port::{mailbox::Mailbox, shard::Orders},
};

/// How long a tick's datagrams can wait for the transport. Beyond it the ticks wait, and so the game slows evenly.
const LONGEST_WAIT: Duration = Duration::from_millis(133);

pub(super) struct Batcher {
    mailboxes: Arc<[Mailbox]>,
    /// For each shard.
    orders: Vec<Orders>,
    direct: Batch<(Arc<dyn PeerSender>, Order)>,
    max_ticks: usize,
}

impl Batcher {
    pub(super) fn new(mailboxes: Arc<[Mailbox]>, tick_duration: Duration) -> Self {
        Self {
            orders: mailboxes.iter().map(|_| Orders::default()).collect(),
            mailboxes,
            direct: Batch::default(),
            max_ticks: LONGEST_WAIT.div_duration_f32(tick_duration).ceil() as usize,
        }
    }

    pub(super) fn add(&mut self, peer: PeerId, route: &Route, order: Order, bytes: &[u8]) {
        match route {
            &Route::Quic { shard, slot, .. } => self.orders[shard].push((slot, peer, order), bytes),
            Route::Direct(sender) => self.direct.push((sender.clone(), order), bytes),
        }
    }

    /// It is false if one of the transport's threads has failed.
    pub(super) fn flush(&mut self) -> bool {
        self.direct.drain(|(sender, order), bytes| match order {
            Order::Send => sender.send(Bytes::copy_from_slice(bytes)),
            Order::Close => sender.close(bytes),
            Order::Abort => sender.abort(),
            Order::Evict => sender.evict(),
        });
        let mut is_served = true;
        for (mailbox, orders) in self.mailboxes.iter().zip(&mut self.orders) {
            is_served &= orders.is_empty() || mailbox.leave_orders(orders, self.max_ticks);
        }
        is_served
    }
}

/// The port takes no more clients once the tick loop has ended, even while the `Host` is kept.
impl Drop for Batcher {
    fn drop(&mut self) {
        self.mailboxes.iter().for_each(Mailbox::stop);
    }
}
