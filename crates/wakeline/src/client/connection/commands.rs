//! Makes each of the player's commands apply exactly once. A command is stamped with a tick, repeated until the server
//! has it, and kept for prediction until a frame includes it. One that names a provisional actor waits for the real id.

use std::{collections::VecDeque, mem};

use super::inputs::{Seen, claim_at, lag_at};
use crate::{
    ids::NetId,
    limits::MAX_COMMAND_BYTES,
    protocol::{
        counter::Low,
        packet::play::{Aged, Commands, MAX_COMMANDS},
    },
    replication::message::{Command, Given},
    simulation::outbox::SendError,
    wire::{self, BitWriter, Renames, Wire},
};

const MAX_WAITING: usize = 256;
/// How many provisional ids a command can still name after their actors have got real ones.
const MAX_RENAMES: usize = 256;

pub(in crate::client) struct Draft {
    command: Command,
    seen: Seen,
    /// Decodes the command, and writes it again.
    rewrite: fn(&[u8], &mut BitWriter) -> bool,
    /// The provisional actors that it names, and that the server may yet spawn.
    awaited: Vec<NetId>,
}

impl Draft {
    pub(in crate::client) fn of<C: Wire>(command: Command, seen: Seen) -> Self {
        let rewrite = |bytes: &[u8], writer: &mut BitWriter| {
            wire::from_bytes::<C>(bytes).map(|command| command.encode(writer)).is_ok()
        };
        Self { command, seen, rewrite, awaited: Vec::new() }
    }

    /// Gives the provisional ids that are left in it.
    fn rename(&mut self, renames: &mut Renames) -> Vec<NetId> {
        let mut writer = BitWriter::new();
        writer.renames = Some(mem::take(renames).into());
        let is_written = (self.rewrite)(&self.command.bytes, &mut writer);
        *renames = *writer.renames.take().expect("a codec cannot reach them");
        if is_written && writer.bit_len() <= MAX_COMMAND_BYTES * 8 {
            self.command.bytes = writer.into_bytes();
        }
        renames.unknown.drain(..).map(NetId).collect()
    }
}

#[derive(Default)]
pub(super) struct CommandQueue {
    /// The commands that wait for the next tick to begin.
    unstamped: Vec<Draft>,
    /// Each command with its tick, from number `first` on.
    stamped: VecDeque<(u64, Draft)>,
    first: u64,
    acknowledged: u64,
    renames: Renames,
}

impl CommandQueue {
    /// `is_pending` says whether the server may yet spawn a provisional actor.
    pub(super) fn push(
        &mut self,
        mut draft: Draft,
        is_pending: impl Fn(NetId) -> bool,
    ) -> Result<(), SendError> {
        if self.unstamped.len() + self.stamped.len() == MAX_WAITING {
            return Err(SendError::TooMany);
        }
        draft.awaited = draft.rename(&mut self.renames);
        draft.awaited.retain(|&actor| is_pending(actor));
        self.unstamped.push(draft);
        Ok(())
    }

    /// A provisional actor has got its real id.
    pub(super) fn rename(&mut self, provisional: NetId, real: NetId) {
        if self.renames.known.len() == MAX_RENAMES {
            self.renames.known.remove(0);
        }
        self.renames.known.push([provisional.0, real.0]);
        let drafts = self.stamped.iter_mut().map(|(_, draft)| draft).chain(&mut self.unstamped);
        for draft in drafts.filter(|draft| draft.awaited.contains(&provisional)) {
            draft.rename(&mut self.renames);
            draft.awaited.retain(|&actor| actor != provisional);
        }
    }

    /// Lets commands go without the actors that are no longer pending. The first does not wait at all if it was due
    /// before `overdue`, because prediction may spawn for ever what the server never does.
    pub(super) fn stop_waiting(&mut self, is_pending: impl Fn(NetId) -> bool, overdue: u64) {
        for (index, (due, draft)) in self.stamped.iter_mut().enumerate() {
            draft.awaited.retain(|&actor| is_pending(actor) && (index > 0 || *due >= overdue));
        }
    }

    /// A new tick has begun. If the clock went back, so do the commands ahead of it.
    pub(super) fn stamp(&mut self, tick: u64) {
        for (due, _) in &mut self.stamped {
            *due = tick.min(*due);
        }
        self.stamped.extend(self.unstamped.drain(..).map(|draft| (tick, draft)));
    }

    /// How many commands the server will have had, once it gets the next packet.
    pub(super) fn reach(&self) -> u64 {
        self.acknowledged + self.fitting().count() as u64
    }

    pub(super) fn acknowledged(&self) -> u64 {
        self.acknowledged
    }

    pub(super) fn has_unacknowledged(&self) -> bool {
        self.fitting().next().is_some()
    }

    pub(super) fn acknowledge(&mut self, count: u64) {
        self.acknowledged = self.acknowledged.max(count);
    }

    /// The confirmed world includes the first `count`.
    pub(super) fn confirm(&mut self, count: u64) {
        while self.first < count && self.stamped.pop_front().is_some() {
            self.first += 1;
        }
        self.acknowledge(self.first);
    }

    /// The commands that prediction applies in `tick`. The first tick after the confirmed one takes all that are late.
    pub(super) fn due(
        &self,
        tick: u64,
        confirmed_tick: u64,
    ) -> impl Iterator<Item = Given<&Command>> {
        let numbered = (self.first..).zip(&self.stamped);
        numbered.filter(move |(_, (due, _))| (*due).max(confirmed_tick + 1) == tick).map(
            move |(number, (_, draft))| Given {
                number,
                lag: lag_at(tick, draft.seen).unwrap_or_default(),
                command: &draft.command,
            },
        )
    }

    pub(super) fn for_packet(&self, tick: u64) -> Option<Commands> {
        let aged = |(due, draft): &(u64, Draft)| Aged {
            age: u32::try_from(tick - due).unwrap_or(u32::MAX),
            lag: claim_at(*due, draft.seen),
            act: draft.command.clone(),
        };
        let list: Vec<_> = self.fitting().map(aged).collect();
        (!list.is_empty()).then(|| Commands { first: Low::of(self.acknowledged), list })
    }

    fn fitting(&self) -> impl Iterator<Item = &(u64, Draft)> {
        let mut bytes = 0;
        let unacknowledged = self.stamped.iter().skip((self.acknowledged - self.first) as usize);
        unacknowledged.take(MAX_COMMANDS).take_while(move |(_, draft)| {
            bytes += draft.command.bytes.len();
            bytes <= MAX_COMMAND_BYTES && draft.awaited.is_empty()
        })
    }
}
