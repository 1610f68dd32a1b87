//! Where the reader leaves packets, and the tick loop its orders, for the thread of one shard.

use std::{
    mem,
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use super::shard::{Orders, Packets};

/// How many packets can wait for a thread. Any more are lost.
const MAX_PACKETS: usize = 8192;

#[derive(Default)]
pub(super) struct Work {
    pub(super) packets: Packets,
    pub(super) orders: Orders,
    pub(super) should_stop: bool,
}

#[derive(Default)]
struct State {
    work: Work,
    /// How many ticks' orders wait, and how many the thread has in hand.
    waiting_ticks: usize,
    taken_ticks: usize,
    is_asleep: bool,
    is_abandoned: bool,
}

#[derive(Default)]
pub(crate) struct Mailbox {
    state: Mutex<State>,
    has_work: Condvar,
    has_room: Condvar,
}

impl Mailbox {
    pub(super) fn leave_packets(&self, packets: &mut Packets) {
        let mut state = self.state();
        let waiting = &mut state.work.packets;
        if waiting.len() + packets.len() <= MAX_PACKETS {
            waiting.append(packets);
        }
        packets.drain(|_, _| {});
        self.wake(state);
    }

    /// Waits while the thread is `max_ticks` behind. It is false if the thread has failed.
    pub(crate) fn leave_orders(&self, orders: &mut Orders, max_ticks: usize) -> bool {
        let is_full =
            |it: &mut State| it.waiting_ticks + it.taken_ticks >= max_ticks && !it.is_abandoned;
        let mut state =
            self.has_room.wait_while(self.state(), is_full).unwrap_or_else(PoisonError::into_inner);
        state.work.orders.append(orders);
        state.waiting_ticks += 1;
        let is_served = !state.is_abandoned;
        self.wake(state);
        is_served
    }

    /// The thread obeys the orders that it has, and then closes the connections that are left.
    pub(crate) fn stop(&self) {
        let mut state = self.state();
        state.work.should_stop = true;
        self.wake(state);
    }

    /// Says that the thread has ended.
    pub(super) fn abandon(&self) {
        self.state().is_abandoned = true;
        self.has_room.notify_all();
    }

    /// Waits for work, or until a time, and trades it for `work`, which is done.
    pub(super) fn take(&self, work: &mut Work, until: Option<Instant>) {
        let mut state = self.state();
        if mem::take(&mut state.taken_ticks) > 0 {
            self.has_room.notify_one();
        }
        if state.work.packets.is_empty() && state.waiting_ticks == 0 && !state.work.should_stop {
            state.is_asleep = true;
            state = match until.map(|until| until.saturating_duration_since(Instant::now())) {
                Some(time) => {
                    self.has_work
                        .wait_timeout(state, time)
                        .unwrap_or_else(PoisonError::into_inner)
                        .0
                }
                None => self.has_work.wait(state).unwrap_or_else(PoisonError::into_inner),
            };
            state.is_asleep = false;
        }
        state.taken_ticks = mem::take(&mut state.waiting_ticks);
        work.should_stop = false;
        mem::swap(work, &mut state.work);
    }

    fn wake(&self, mut state: MutexGuard<'_, State>) {
        let was_asleep = mem::take(&mut state.is_asleep);
        drop(state);
        if was_asleep {
            self.has_work.notify_one();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
