//! Delays, loses, repeats and queues datagrams as a real link would, all from one seed.

use std::{cmp::Reverse, collections::BinaryHeap, time::Duration};

use crate::{math::Random, server::carrier::PeerId};

/// A link at its bandwidth queues this much, and drops the rest.
const LONGEST_QUEUE: Duration = Duration::from_millis(250);

/// How a simulated link behaves, the same each way.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// The mean time there and back.
    pub round_trip: Duration,
    /// The width of the range over which each trip's time is spread evenly. Datagrams may overtake each other.
    pub jitter: Duration,
    /// The share of datagrams that are lost, from 0 to 1.
    pub loss: f32,
    /// How long the link stays dead after each of those losses.
    pub burst: Duration,
    /// The share of datagrams that arrive twice, from 0 to 1.
    pub duplicates: f32,
    /// The most payload that it carries in a second. It queues a quarter of a second's, and drops the rest.
    pub bytes_per_second: Option<u32>,
}

impl Link {
    /// A link that loses nothing, with a steady round trip.
    pub fn new(round_trip: Duration) -> Self {
        Self { round_trip, ..Self::default() }
    }

    /// Sets [`jitter`](Self::jitter).
    #[must_use]
    pub fn with_jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// Sets [`loss`](Self::loss).
    #[must_use]
    pub fn with_loss(self, loss: f32) -> Self {
        Self { loss, ..self }
    }

    /// Sets [`burst`](Self::burst).
    #[must_use]
    pub fn with_burst(self, burst: Duration) -> Self {
        Self { burst, ..self }
    }

    /// Sets [`duplicates`](Self::duplicates).
    #[must_use]
    pub fn with_duplicates(self, duplicates: f32) -> Self {
        Self { duplicates, ..self }
    }

    /// Sets [`bytes_per_second`](Self::bytes_per_second).
    #[must_use]
    pub fn with_bandwidth(self, bytes_per_second: u32) -> Self {
        Self { bytes_per_second: Some(bytes_per_second), ..self }
    }

    /// How long one datagram takes one way, unless it is lost. It goes by the round trip, jitter and loss alone.
    #[doc(hidden)]
    pub fn trip(&self, random: &mut Random) -> Option<Duration> {
        let longest =
            |random: &mut Random| self.round_trip / 2 + self.jitter.mul_f32(random.fraction());
        (!random.chance(self.loss)).then(|| longest(random).saturating_sub(self.jitter / 2))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Datagram {
    pub(super) arrives: Duration,
    /// Keeps datagrams that arrive together in the order in which they were sent.
    serial: u64,
    pub(super) peer: PeerId,
    pub(super) bytes: Vec<u8>,
}

pub(super) fn client_at(peer: PeerId) -> usize {
    peer.0 as u32 as usize
}

/// One client's share of a pipe.
#[derive(Clone, Copy, Default)]
struct Lane {
    dead_until: Duration,
    busy_until: Duration,
}

/// The datagrams on their way in one direction.
pub(super) struct Pipe {
    in_flight: BinaryHeap<Reverse<Datagram>>,
    lanes: Vec<Lane>,
    random: Random,
    sent: u64,
}

impl Pipe {
    pub(super) fn new(random: Random) -> Self {
        Self { in_flight: BinaryHeap::new(), lanes: Vec::new(), random, sent: 0 }
    }

    pub(super) fn send(&mut self, now: Duration, link: Link, peer: PeerId, bytes: &[u8]) {
        let client = client_at(peer);
        self.lanes.resize(self.lanes.len().max(client + 1), Lane::default());
        let lane = &mut self.lanes[client];
        let leaves = match link.bytes_per_second {
            Some(rate) => {
                lane.busy_until.max(now) + Duration::from_secs(bytes.len() as u64) / rate.max(1)
            }
            None => now,
        };
        let is_queue_full =
            link.bytes_per_second.is_some() && lane.busy_until > now + LONGEST_QUEUE;
        if now < lane.dead_until || is_queue_full {
            return;
        }
        lane.busy_until = leaves;
        let is_doubled = link.duplicates > 0.0 && self.random.chance(link.duplicates);
        for _ in 0..=u8::from(is_doubled) {
            self.sent += 1;
            match link.trip(&mut self.random) {
                Some(trip) => self.in_flight.push(Reverse(Datagram {
                    arrives: leaves + trip,
                    serial: self.sent,
                    peer,
                    bytes: bytes.to_vec(),
                })),
                None => lane.dead_until = now + link.burst,
            }
        }
    }

    pub(super) fn receive(&mut self, now: Duration) -> Option<Datagram> {
        self.in_flight.peek().filter(|Reverse(next)| next.arrives <= now)?;
        self.in_flight.pop().map(|Reverse(datagram)| datagram)
    }
}
