//! The netcode that an expert would write by hand in place of any library, in the manner of Quake III.
//!
//! Twenty times a second the server sends each client a [snapshot] of the pawns in its view, and each client
//! sends its [commands]. Both are deltas over a [connection] that names their baselines. Each number is coded against
//! a [guess](quantity), with a [range] coder. The guesses and the odds are learned in play, so there are no tables.

mod commands;
mod connection;
mod ends;
mod fit;
mod quantity;
mod range;
mod snapshot;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use commands::Batch;
pub use connection::Baseline;
use ends::{ClientEnd, ServerEnd};
use snapshot::Layout;
use wakeline_bench::{CELL_SIZE, Scenario};

use crate::{
    game::{Command, Game, Kind, Played, Pose, STEPS_PER_METRE, TICKS_PER_FRAME},
    picture::Frame,
    pipe::Message,
    run::{Peer, sends_batch},
};

struct Player {
    client: ClientEnd,
    server: ServerEnd,
    /// The latest commands, oldest first.
    batch: Batch,
    /// What the client has sent and the server has yet to take, to check that by.
    in_flight: VecDeque<Batch>,
}

pub struct Snapshots {
    players: Vec<Player>,
    /// The poses in each cell, with their players. It is kept for its memory.
    cells: Vec<Vec<(u32, Pose)>>,
}

impl Snapshots {
    pub fn new(scenario: &Scenario, kind: Kind, baseline: Baseline) -> Self {
        let width = scenario.cells() * (f64::from(CELL_SIZE) * STEPS_PER_METRE) as u32;
        let layout = Layout { kind, players: scenario.players as u32, width };
        let player = |_| Player {
            client: ClientEnd::new(layout, baseline),
            server: ServerEnd::new(layout, baseline),
            batch: Batch::default(),
            in_flight: VecDeque::new(),
        };
        let cells = vec![Vec::new(); scenario.cells().pow(2) as usize];
        Self { players: (0..scenario.players).map(player).collect(), cells }
    }

    fn send_frame<P: Played>(&mut self, game: &Game<P>) -> Vec<Message> {
        let views = &game.views;
        for cell in &mut self.cells {
            cell.clear();
        }
        for (player, (pawn, place)) in (0..).zip(game.pawns.iter().zip(&views.places)) {
            self.cells[views.index(place.cell)].push((player, pawn.pose()));
        }
        let (mut packets, mut seen) = (Vec::new(), Vec::new());
        for (client, player) in self.players.iter_mut().enumerate() {
            seen.clear();
            seen.extend(views.watched(views.places[client]).flat_map(|cell| &self.cells[cell]));
            seen.sort_by_key(|(player, _)| *player);
            packets.push(Message::packet(client, player.server.send(&seen)));
        }
        packets
    }
}

impl<P: Played> Peer<P> for Snapshots {
    fn run_client(
        &mut self,
        tick: u64,
        client: usize,
        arrivals: Vec<Message>,
        command: Command,
    ) -> Vec<Message> {
        let player = &mut self.players[client];
        for packet in arrivals {
            if let Some(frame) = player.client.receive(&packet.bytes) {
                let decoded = player.client.connection.newest().map(|(_, snapshot)| snapshot);
                assert!(
                    decoded == player.server.connection.sent(frame),
                    "frame {frame} decoded wrongly"
                );
            }
        }
        player.batch.rotate_left(1);
        player.batch[TICKS_PER_FRAME as usize - 1] = command;
        if !sends_batch(tick) {
            return Vec::new();
        }
        player.in_flight.push_back(player.batch);
        vec![Message::packet(client, player.client.send(player.batch))]
    }

    fn frame(&mut self, client: usize) -> Option<Frame> {
        let (frame, snapshot) = self.players[client].client.connection.newest()?;
        let places = snapshot.poses().map(|(player, pose)| (player as usize, pose.point()));
        Some(Frame { tick: u64::from(frame) * TICKS_PER_FRAME, places: places.collect() })
    }

    fn run_server(
        &mut self,
        tick: u64,
        arrivals: Vec<Message>,
        game: &mut Game<P>,
    ) -> Vec<Message> {
        for packet in arrivals {
            let player = &mut self.players[packet.client];
            for batch in player.server.receive(&packet.bytes) {
                assert_eq!(Some(batch), player.in_flight.pop_front(), "commands decoded wrongly");
                for command in batch {
                    game.queue(packet.client, command);
                }
            }
        }
        if tick.is_multiple_of(TICKS_PER_FRAME) { self.send_frame(game) } else { Vec::new() }
    }
}
