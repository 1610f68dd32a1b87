use std::{cmp::Reverse, collections::BinaryHeap, time::Duration};

use crate::Random;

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

    /// How long one datagram takes one way, unless it is lost.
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
    pub(super) client: usize,
    pub(super) bytes: Vec<u8>,
}

/// The datagrams on their way in one direction.
pub(super) struct Pipe {
    in_flight: BinaryHeap<Reverse<Datagram>>,
    random: Random,
    sent: u64,
}

impl Pipe {
    pub(super) fn new(random: Random) -> Self {
        Self { in_flight: BinaryHeap::new(), random, sent: 0 }
    }

    pub(super) fn send(&mut self, now: Duration, link: Link, client: usize, bytes: &[u8]) {
        self.sent += 1;
        if let Some(trip) = link.trip(&mut self.random) {
            self.in_flight.push(Reverse(Datagram {
                arrives: now + trip,
                serial: self.sent,
                client,
                bytes: bytes.to_vec(),
            }));
        }
    }

    pub(super) fn receive(&mut self, now: Duration) -> Option<Datagram> {
        self.in_flight.peek().filter(|Reverse(next)| next.arrives <= now)?;
        self.in_flight.pop().map(|Reverse(datagram)| datagram)
    }
}
