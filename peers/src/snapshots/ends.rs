//! The two ends of one client's connection: snapshots go down it, and commands up.

use std::collections::VecDeque;

use super::{
    commands::{Batch, Commands},
    connection::{Baseline, Connection, OLDEST},
    snapshot::{Layout, Snapshot},
};
use crate::game::Pose;

pub struct ClientEnd {
    pub connection: Connection<Commands, Snapshot>,
    layout: Layout,
    /// Those of the last packets, oldest first. Before the first packet they are all at rest.
    batches: VecDeque<Batch>,
}

impl ClientEnd {
    pub fn new(layout: Layout, baseline: Baseline) -> Self {
        let batches = vec![Batch::default(); OLDEST as usize].into();
        Self { connection: Connection::new(baseline), layout, batches }
    }

    /// A packet with this batch, and with all those since the baseline again.
    pub fn send(&mut self, batch: Batch) -> Vec<u8> {
        self.batches.pop_front();
        self.batches.push_back(batch);
        self.connection.send(|encoder, baseline, age| {
            let mut commands = baseline.clone();
            for &batch in self.batches.range((OLDEST - age) as usize..) {
                commands.code_batch(encoder, self.layout.kind, batch);
            }
            commands
        })
    }

    /// Gives the number of the frame, if the packet was of use.
    pub fn receive(&mut self, packet: &[u8]) -> Option<u32> {
        self.connection.receive(packet, |decoder, baseline, age| {
            baseline.code_next(decoder, self.layout, age, &[])
        })
    }
}

pub struct ServerEnd {
    pub connection: Connection<Snapshot, Commands>,
    layout: Layout,
    /// The last packet whose batch has been taken.
    taken: u32,
}

impl ServerEnd {
    pub fn new(layout: Layout, baseline: Baseline) -> Self {
        Self { connection: Connection::new(baseline), layout, taken: 0 }
    }

    /// `seen` is in the order of its players.
    pub fn send(&mut self, seen: &[(u32, Pose)]) -> Vec<u8> {
        self.connection.send(|encoder, baseline, age| {
            let snapshot = baseline.code_next(encoder, self.layout, age, seen);
            assert!(snapshot.poses().eq(seen.iter().copied()), "a snapshot has lost something");
            snapshot
        })
    }

    /// Gives the batches that are new, oldest first.
    pub fn receive(&mut self, packet: &[u8]) -> Vec<Batch> {
        let mut batches = Vec::new();
        let sequence = self.connection.receive(packet, |decoder, baseline, age| {
            let mut commands = baseline.clone();
            for _ in 0..age {
                batches.push(commands.code_batch(decoder, self.layout.kind, Batch::default()));
            }
            commands
        });
        if let Some(sequence) = sequence {
            batches.drain(..batches.len().saturating_sub((sequence - self.taken) as usize));
            self.taken = sequence;
        }
        batches
    }
}
