//! Codes all that a client sees as a delta against an earlier snapshot.
//!
//! No velocity is sent. Both ends work it out from the deltas, and keep it with the snapshot. They keep the coder's
//! odds there too, so all that decoding needs is the one baseline.

use std::f32::consts::TAU;

use wakeline::math;

use super::{
    quantity::{Buttons, Motion, Outlook, Quantity},
    range::{Coder, Odds},
};
use crate::game::{ACTION_BITS, Kind, PITCH_BITS, Pose};

/// What both ends know before the first packet.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub kind: Kind,
    pub players: u32,
    /// The world's width, in a pose's steps.
    pub width: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Pawn {
    player: u32,
    at: [Motion; 2],
    yaw: Motion,
    pitch: Motion,
    actions: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Model {
    stays: Odds,
    /// Whether a first pawn enters, and whether another does.
    enters: [Odds; 2],
    place: Quantity,
    yaw: Quantity,
    pitch: Quantity,
    buttons: Buttons,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// In the order of their players.
    pawns: Vec<Pawn>,
    model: Model,
}

impl Snapshot {
    pub fn poses(&self) -> impl Iterator<Item = (u32, Pose)> {
        self.pawns.iter().map(|pawn| {
            let Pawn { player, at, yaw, pitch, actions } = *pawn;
            (
                player,
                Pose { at: at.map(|axis| axis.value), yaw: yaw.value, pitch: pitch.value, actions },
            )
        })
    }

    /// Codes the snapshot that is `frames` after this one. `seen` is in the order of its players, and a decoder's is empty.
    pub fn code_next(
        &self,
        coder: &mut impl Coder,
        layout: Layout,
        frames: u32,
        seen: &[(u32, Pose)],
    ) -> Self {
        let (mut model, mut pawns) = (self.model.clone(), Vec::with_capacity(self.pawns.len() + 2));
        for known in &self.pawns {
            let found = seen.binary_search_by_key(&known.player, |(player, _)| *player).ok();
            if coder.bit(&mut model.stays, found.is_some()) {
                let pose = found.map(|index| seen[index].1).unwrap_or_default();
                pawns.push(model.code_delta(coder, layout, frames as f32, *known, pose));
            }
        }

        let is_known = |player| self.pawns.binary_search_by_key(player, |pawn| pawn.player).is_ok();
        let mut entering = seen.iter().filter(|(player, _)| !is_known(player));
        for count in 0..layout.players as usize {
            let next = entering.next();
            if !coder.bit(&mut model.enters[count.min(1)], next.is_some()) {
                break;
            }
            pawns.push(code_whole(coder, layout, next.copied().unwrap_or_default()));
        }
        pawns.sort_by_key(|pawn| pawn.player);

        for quantity in [&mut model.place, &mut model.yaw, &mut model.pitch] {
            quantity.learn();
        }
        Self { pawns, model }
    }
}

fn code_whole(coder: &mut impl Coder, layout: Layout, (player, pose): (u32, Pose)) -> Pawn {
    let Layout { kind, players, width } = layout;
    let bits_below = |limit: u32| limit.next_power_of_two().ilog2();
    Pawn {
        player: coder.raw(bits_below(players), player),
        at: pose.at.map(|axis| Motion::new(coder.raw(bits_below(width), axis))),
        yaw: Motion::new(coder.raw(kind.yaw_bits(), pose.yaw)),
        pitch: Motion::new(coder.raw(if kind.has_aim() { PITCH_BITS } else { 0 }, pose.pitch)),
        actions: coder.raw(if kind.has_actions() { ACTION_BITS } else { 0 }, pose.actions),
    }
}

impl Model {
    /// Yaw comes first, because where a pawn now faces says where it went.
    fn code_delta(
        &mut self,
        coder: &mut impl Coder,
        Layout { kind, width, .. }: Layout,
        elapsed: f32,
        mut pawn: Pawn,
        pose: Pose,
    ) -> Pawn {
        let modulus = 1 << kind.yaw_bits();
        let outlook = Outlook { modulus, elapsed, clues: pawn.yaw.clues(), neighbour: None };
        self.yaw.code(coder, &mut pawn.yaw, outlook, pose.yaw);
        if kind.has_aim() {
            let (clues, neighbour) = (pawn.pitch.clues(), Some(pawn.yaw));
            let outlook = Outlook { modulus: 1 << PITCH_BITS, elapsed, clues, neighbour };
            self.pitch.code(coder, &mut pawn.pitch, outlook, pose.pitch);
        }
        if kind.has_actions() {
            pawn.actions = self.buttons.code(coder, pawn.actions, pose.actions);
        }

        let radians_per_step = TAU / modulus as f32;
        let turns = pawn.yaw.rates.map(|rate| rate * elapsed * radians_per_step);
        let facing = math::direction(pawn.yaw.value as f32 * radians_per_step);
        let [east, north] = pawn.at.map(|axis| axis.rates[0]);
        let (leftward, speed) = ([-north, east], (east * east + north * north).sqrt());
        let mut neighbour = None;
        for (axis, motion) in pawn.at.iter_mut().enumerate() {
            let [velocity, acceleration, ..] = motion.clues();
            // A path bends as the pawn turns, and towards where it faces.
            let [bend, last_bend] = turns.map(|turn| turn * leftward[axis]);
            let clues = [velocity, acceleration, bend, last_bend, facing[axis] * speed - velocity];
            let outlook = Outlook { modulus: width, elapsed, clues, neighbour };
            self.place.code(coder, motion, outlook, pose.at[axis]);
            neighbour = Some(*motion);
        }
        pawn
    }
}
