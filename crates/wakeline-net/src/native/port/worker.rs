//! The thread that drives one shard in real time.

use std::{sync::Arc, time::Instant};

use super::{
    mailbox::{Mailbox, Work},
    shard::Shard,
    socket::Writer,
};
use crate::native::wait::FAREWELL_TIMEOUT;

pub(super) struct Worker {
    pub(super) shard: Shard,
    pub(super) writer: Writer,
    pub(super) mailboxes: Arc<[Mailbox]>,
    pub(super) index: usize,
}

impl Worker {
    /// Once it is told to stop, it goes on until its farewells are out.
    pub(super) fn run(mut self) {
        let Self { shard, writer, mailboxes, index } = &mut self;
        let mut work = Work::default();
        let mut deadline = None;
        while deadline.is_none_or(|deadline| !shard.is_empty() && Instant::now() < deadline) {
            mailboxes[*index].take(&mut work, shard.next_timer().into_iter().chain(deadline).min());
            shard.receive(Instant::now(), &mut work.packets, writer);
            shard.obey(Instant::now(), &mut work.orders, writer);
            let now = Instant::now();
            if work.should_stop {
                shard.stop(now, writer);
                deadline = Some(now + FAREWELL_TIMEOUT);
            }
            shard.run_timers(now, writer);
            writer.add_to_count();
        }
    }
}

/// If it has panicked, the tick loop must not wait for it.
impl Drop for Worker {
    fn drop(&mut self) {
        self.mailboxes[self.index].abandon();
    }
}
