//! Makes each of the player's commands apply exactly once. A command is stamped with a tick, repeated until the server
//! has it, and kept for prediction until a frame includes it.

use std::collections::VecDeque;

use crate::{
    limits::MAX_COMMAND_BYTES,
    protocol::{
        counter::Low,
        packet::play::{Commands, MAX_COMMANDS},
    },
    replication::message::Command,
    simulation::outbox::SendError,
};

const MAX_WAITING: usize = 256;

#[derive(Default)]
pub(super) struct CommandQueue {
    /// The commands that wait for the next tick to begin.
    unstamped: Vec<Command>,
    /// Each command with its tick, from number `first` on.
    stamped: VecDeque<(u64, Command)>,
    first: u64,
    acknowledged: u64,
}

impl CommandQueue {
    pub(super) fn push(&mut self, command: Command) -> Result<(), SendError> {
        if self.unstamped.len() + self.stamped.len() == MAX_WAITING {
            return Err(SendError::TooMany);
        }
        self.unstamped.push(command);
        Ok(())
    }

    /// A new tick has begun. If the clock went back, so do the commands ahead of it.
    pub(super) fn stamp(&mut self, tick: u64) {
        for (due, _) in &mut self.stamped {
            *due = tick.min(*due);
        }
        self.stamped.extend(self.unstamped.drain(..).map(|command| (tick, command)));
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
    pub(super) fn due(&self, tick: u64, confirmed_tick: u64) -> impl Iterator<Item = &Command> {
        let due =
            self.stamped.iter().filter(move |(due, _)| (*due).max(confirmed_tick + 1) == tick);
        due.map(|(_, command)| command)
    }

    pub(super) fn for_packet(&self, tick: u64) -> Option<Commands> {
        let aged = |(due, command): &(u64, Command)| {
            (u32::try_from(tick - due).unwrap_or(u32::MAX), command.clone())
        };
        let list: Vec<_> = self.fitting().map(aged).collect();
        (!list.is_empty()).then(|| Commands { first: Low::of(self.acknowledged), list })
    }

    fn fitting(&self) -> impl Iterator<Item = &(u64, Command)> {
        let mut bytes = 0;
        let unacknowledged = self.stamped.iter().skip((self.acknowledged - self.first) as usize);
        unacknowledged.take(MAX_COMMANDS).take_while(move |(_, command)| {
            bytes += command.bytes.len();
            bytes <= MAX_COMMAND_BYTES
        })
    }
}
