//! One direction of the simulated links between a peer's server and its clients, which counts what it carries.

use std::{collections::BTreeMap, mem, time::Duration};

use wakeline::{Random, sim::Link};
use wakeline_bench::PACKET_OVERHEAD_BYTES;

pub const PACKET_BYTES: usize = 1200;

/// What a library hands to its transport.
pub struct Message {
    /// The client that it is to or from.
    pub client: usize,
    pub bytes: Vec<u8>,
    pub delivery: Delivery,
}

#[derive(Clone, Copy)]
pub enum Delivery {
    /// It is a whole packet, which may be lost.
    Packet,
    /// It shares packets with the tick's other messages. If it is reliable the transport resends it, at no cost.
    Channel { id: usize, is_reliable: bool },
}

impl Message {
    pub fn packet(client: usize, bytes: Vec<u8>) -> Self {
        Self { client, bytes, delivery: Delivery::Packet }
    }
}

#[derive(Clone, Copy, Default)]
struct Lane {
    last_reliable_due: Duration,
    /// The bytes of this tick's messages that share packets.
    shared_bytes: usize,
}

pub struct Pipe {
    link: Link,
    random: Random,
    /// By when they are due.
    in_flight: BTreeMap<Duration, Vec<Message>>,
    lanes: Vec<Lane>,
    bytes: usize,
    packets: usize,
}

impl Pipe {
    pub fn new(link: Link, clients: usize, random: Random) -> Self {
        let lanes = vec![Lane::default(); clients];
        Self { link, random, in_flight: BTreeMap::new(), lanes, bytes: 0, packets: 0 }
    }

    /// Takes all that is sent in a tick.
    pub fn send(&mut self, now: Duration, messages: Vec<Message>) {
        for message in messages {
            let lane = &mut self.lanes[message.client];
            let mut due = self.link.trip(&mut self.random).map(|trip| now + trip);
            self.bytes += message.bytes.len();
            match message.delivery {
                Delivery::Packet => self.packets += 1,
                Delivery::Channel { is_reliable, .. } => {
                    lane.shared_bytes += message.bytes.len();
                    if is_reliable {
                        let resent = now + self.link.round_trip * 3 / 2;
                        lane.last_reliable_due = due.unwrap_or(resent).max(lane.last_reliable_due);
                        due = Some(lane.last_reliable_due);
                    }
                }
            }
            if let Some(due) = due {
                self.in_flight.entry(due).or_default().push(message);
            }
        }
        for lane in &mut self.lanes {
            self.packets += mem::take(&mut lane.shared_bytes).div_ceil(PACKET_BYTES);
        }
    }

    pub fn arrivals(&mut self, now: Duration) -> Vec<Message> {
        self.in_flight.extract_if(..=now, |_, _| true).flat_map(|(_, messages)| messages).collect()
    }

    pub fn reset_counts(&mut self) {
        self.bytes = 0;
        self.packets = 0;
    }

    /// Payload and wire bytes, for each client and second.
    pub fn rates(&self, seconds: u32) -> [f64; 2] {
        let wire = self.bytes as f64 + PACKET_OVERHEAD_BYTES * self.packets as f64;
        [self.bytes as f64, wire].map(|bytes| bytes / self.lanes.len() as f64 / f64::from(seconds))
    }
}
