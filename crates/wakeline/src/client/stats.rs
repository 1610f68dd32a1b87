use std::time::Duration;

use crate::protocol::frame::{Event, Op};

/// Counts since the client was made. Bytes are payload: what the library hands to the carrier.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ClientStats {
    /// The time to the server and back, smoothed.
    pub round_trip: Duration,
    /// Bytes received.
    pub bytes_down: u64,
    /// What the bytes received were for.
    pub traffic: Traffic,
    /// Bytes sent.
    pub bytes_up: u64,
    /// Datagrams received.
    pub datagrams_down: u64,
    /// Datagrams sent.
    pub datagrams_up: u64,
    /// Ticks replayed from the server's frames.
    pub confirmed_ticks: u64,
    /// Changes to actors in view that the client could not work out.
    pub corrections: u64,
    /// Frames after which the controlled actor was not as predicted.
    pub mispredictions: u64,
    /// Checksums that matched.
    pub checksums_verified: u64,
    /// Checksums that did not. Each is healed by a fresh baseline.
    pub desyncs: u64,
    /// Times that the client fell so far behind that the server sent a baseline in place of the
    /// backlog. Effects of that time are lost, and actors may come back under new handles.
    pub restarts: u64,
}

/// Bits received, by what they told. The rest of the payload is headers, checksums and repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Traffic {
    /// Relayed inputs.
    pub inputs: u64,
    /// Corrections.
    pub corrections: u64,
    /// Actors that came, went or changed cells.
    pub actors: u64,
    /// Snapshots of crowds that are over the budget.
    pub snapshots: u64,
    /// Edits and chunks of the ground.
    pub ground: u64,
    /// Messages and effects.
    pub messages: u64,
}

impl Traffic {
    pub(super) fn of_event(&mut self, event: Event) -> &mut u64 {
        match event {
            Event::Input { .. } => &mut self.inputs,
            Event::Corrected { .. } => &mut self.corrections,
            Event::Loosened => &mut self.snapshots,
            Event::Departed | Event::Destroyed { .. } => &mut self.actors,
        }
    }

    pub(super) fn of_op(&mut self, op: Op) -> Option<&mut u64> {
        match op {
            Op::Crossed
            | Op::Arrived
            | Op::Spawned
            | Op::Skipped
            | Op::Baseline
            | Op::Extend
            | Op::Caused => Some(&mut self.actors),
            Op::Chunk | Op::Forget => Some(&mut self.ground),
            Op::Commanded | Op::Effect => Some(&mut self.messages),
            Op::Snapshots => Some(&mut self.snapshots),
            Op::Watch | Op::Unwatch | Op::Checksum | Op::Control | Op::Heal => None,
        }
    }
}
