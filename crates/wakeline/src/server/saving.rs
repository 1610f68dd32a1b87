//! Saves, loads and records a server's world. A loaded world has players with no clients, who are given time to come back.

use std::{collections::BTreeSet, mem, time::Duration};

use super::{Server, carrier::PeerId, config::ServerConfig, report::ServerEvent};
use crate::{
    grid::Cell,
    ids::PlayerId,
    input::Input,
    protocol::disconnect::Disconnect,
    rules::Rules,
    simulation::{Simulation, incoming::Incoming, save::Save},
    stored::{error::FileError, tape::Recording},
};

/// What a save has left in the world that no client has yet come for.
#[derive(Default)]
pub(super) struct Inheritance {
    pub(super) players: BTreeSet<PlayerId>,
    /// The rules have filled these, and have not been told to clear them.
    pub(super) awake_cells: BTreeSet<Cell>,
    deadline: Option<Duration>,
}

impl<I: Input> Server<I> {
    /// Goes on from a [save](Self::save). The rules' [load hooks](Rules::on_load) run in place of their start hooks, and the
    /// config's seed is not used.
    ///
    /// The saved players are in the game, but away. Each has the [`grace`](ServerConfig::grace) to log in again with the same
    /// key or account, and otherwise leaves.
    pub fn load(rules: Rules<I>, config: ServerConfig, save: &[u8]) -> Result<Self, FileError> {
        let mut server = Self::around(Simulation::load(rules, save)?, config);
        let Self { simulation, inheritance, rules, .. } = &mut server;
        inheritance.players = simulation.world().players().collect();
        inheritance.awake_cells = simulation.awake_cells().collect();
        for &player in &inheritance.players {
            simulation.apply(Incoming::Away(player, true));
            for seat in 0..rules.local_seats {
                let Some(actor) = simulation.world().actor_in_seat(player, seat) else { continue };
                let mut input = simulation.world().input(actor);
                input.release();
                simulation.apply(Incoming::Input(player, seat, input));
            }
        }
        Ok(server)
    }

    /// Copies the world, for [`load`](Self::load). To keep the players' actors, save before you [shut down](Self::shut_down).
    pub fn save(&mut self) -> Result<Save<I>, FileError> {
        self.simulation.save()
    }

    /// Starts a new [`recording`](Self::recording) of the whole world from the next tick, or with `None` stops. It holds at
    /// least the last `keep` of play, within 256 MiB. A [`Replay`](crate::Replay) plays it.
    ///
    /// It has every secret, hidden actor and message, so give it to players only once those no longer matter.
    pub fn record(&mut self, keep: Option<Duration>) {
        self.simulation.record(keep);
    }

    /// What is being [recorded](Self::record), if anything is.
    pub fn recording(&mut self) -> Option<&mut Recording> {
        self.simulation.recording()
    }

    /// See [`Simulation::reload`]. It does nothing within a frame, or while the world cannot be saved.
    pub(crate) fn reload(&mut self) -> Result<bool, FileError> {
        let has_frame_ended =
            self.world().tick().is_multiple_of(self.rules.timing.ticks_per_frame() as u64);
        match has_frame_ended.then(|| self.simulation.reload()) {
            None | Some(Err(FileError::Busy)) => Ok(false),
            Some(outcome) => outcome.map(|()| true),
        }
    }

    /// Once the grace is over, gives up on the players and the cells that nobody has come for.
    pub(super) fn settle_inheritance(&mut self, now: Duration) {
        let Inheritance { players, awake_cells, deadline } = &mut self.inheritance;
        if players.is_empty() && awake_cells.is_empty()
            || now < *deadline.get_or_insert(now + self.config.grace)
        {
            return;
        }
        for cell in mem::take(awake_cells) {
            self.simulation.apply(Incoming::CellSlept(cell));
        }
        self.remove_absent_players(&Disconnect::TimedOut);
    }

    pub(super) fn remove_absent_players(&mut self, reason: &Disconnect) {
        for player in self.inheritance.players.clone() {
            self.remove_absent_player(player, reason.clone());
        }
    }

    pub(super) fn remove_absent_player(&mut self, player: PlayerId, reason: Disconnect) {
        if self.inheritance.players.remove(&player) {
            let name = self.world().name(player).to_owned();
            self.simulation.apply(Incoming::Leave(player));
            self.events.push(ServerEvent::Left { peer: PeerId(u64::MAX), player, name, reason });
        }
    }
}
