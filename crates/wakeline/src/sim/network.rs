//! Delays, loses, repeats and queues datagrams as a real link would, all from one seed.

use std::{cmp::Reverse, collections::BinaryHeap, mem, time::Duration};

use crate::{math::Random, server::carrier::PeerId};

/// A link at its bandwidth queues this much unless it is told otherwise, and drops the rest.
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
    /// The most that it carries in a second. It queues what comes faster, and drops what the queue has no room for.
    pub bytes_per_second: Option<u32>,
    /// How much the queue holds. The default is a quarter of a second's.
    pub queue_bytes: Option<u32>,
    /// What each datagram counts for beside its payload. The default is nothing, and QUIC over IPv4 adds about 55.
    pub overhead_bytes: u32,
}

/// What one direction of a client's link has been given so far, with its [overhead](Link::overhead_bytes).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// All that was sent on it.
    pub sent_bytes: u64,
    /// What its queue had no room for.
    pub dropped_bytes: u64,
    /// How long the queue would hold up a datagram that was sent now.
    pub queue_delay: Duration,
}

/// One direction of a link: its queue, and whether it is dead. It is public for the tools that shape real datagrams.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Lane {
    dead_until: Duration,
    busy_until: Duration,
    rate: Option<u32>,
    load: Load,
}

impl Lane {
    /// Gives `arrives` the time at which each copy of a datagram does. There may be none, or two.
    pub fn send(
        &mut self,
        now: Duration,
        link: Link,
        bytes: usize,
        random: &mut Random,
        mut arrives: impl FnMut(Duration),
    ) {
        let bytes = bytes as u64 + u64::from(link.overhead_bytes);
        self.load.sent_bytes += bytes;

        let (before, mut queued) = (
            mem::replace(&mut self.rate, link.bytes_per_second),
            self.busy_until.saturating_sub(now),
        );
        let mut leaves = now;
        if let Some(rate) = link.bytes_per_second.map(|rate| rate.max(1)) {
            // If the rate has changed, the room that the queue takes has not.
            if let Some(before) = before.filter(|&before| before != rate) {
                queued = queued * before / rate;
                self.busy_until = now + queued;
            }
            if queued
                > link
                    .queue_bytes
                    .map_or(LONGEST_QUEUE, |bytes| Duration::from_secs(bytes.into()) / rate)
            {
                self.load.dropped_bytes += bytes;
                return;
            }
            leaves += queued + Duration::from_secs(bytes) / rate;
        }
        if now < self.dead_until {
            return;
        }
        self.busy_until = leaves;
        let is_doubled = link.duplicates > 0.0 && random.chance(link.duplicates);
        for _ in 0..=u8::from(is_doubled) {
            match link.trip(random) {
                Some(trip) => arrives(leaves + trip),
                None => self.dead_until = now + link.burst,
            }
        }
    }

    /// What it has been given up to `now`.
    pub fn load(&self, now: Duration) -> Load {
        Load { queue_delay: self.busy_until.saturating_sub(now), ..self.load }
    }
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

    /// Sets [`queue_bytes`](Self::queue_bytes).
    #[must_use]
    pub fn with_queue(self, bytes: u32) -> Self {
        Self { queue_bytes: Some(bytes), ..self }
    }

    /// Sets [`overhead_bytes`](Self::overhead_bytes).
    #[must_use]
    pub fn with_overhead(self, overhead_bytes: u32) -> Self {
        Self { overhead_bytes, ..self }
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
        self.lanes[client].send(now, link, bytes.len(), &mut self.random, |arrives| {
            self.sent += 1;
            self.in_flight.push(Reverse(Datagram {
                arrives,
                serial: self.sent,
                peer,
                bytes: bytes.to_vec(),
            }));
        });
    }

    pub(super) fn load(&self, client: usize, now: Duration) -> Load {
        self.lanes.get(client).map(|lane| lane.load(now)).unwrap_or_default()
    }

    pub(super) fn receive(&mut self, now: Duration) -> Option<Datagram> {
        self.in_flight.peek().filter(|Reverse(next)| next.arrives <= now)?;
        self.in_flight.pop().map(|Reverse(datagram)| datagram)
    }
}
