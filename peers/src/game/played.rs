//! Turns each workload's pawn and controls into the poses and commands that the peers carry.

use serde::{Serialize, de::DeserializeOwned};
use wakeline::{
    Stick,
    input::{Aim, CoarseAim},
};
use wakeline_bench::{Actions, Boat, Combat, Pawn, Shooter, Sight, Stride, Walker};

use super::{Command, Pose};

/// Which fields a pawn's poses and commands have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Boat,
    Walker,
    Shooter,
    Shooter16,
}

impl Kind {
    /// The bits of a pose's yaw. Another player's aim is only drawn, so it needs 10 however fine their commands are.
    pub fn yaw_bits(self) -> u32 {
        if self.has_aim() { 10 } else { 8 }
    }

    pub fn has_aim(self) -> bool {
        self != Self::Boat
    }

    pub fn has_coarse_aim(self) -> bool {
        self == Self::Shooter
    }

    pub fn has_actions(self) -> bool {
        matches!(self, Self::Shooter | Self::Shooter16)
    }
}

pub trait Played: Pawn {
    const KIND: Kind;
    /// Every field but the position, unquantised.
    type Details: Serialize + DeserializeOwned + Clone + PartialEq + Send + Sync;

    fn pose(&self) -> Pose;

    fn details(&self) -> Self::Details;

    /// What a client sends, just after its player has decided on these controls.
    fn command(controls: &Self::Controls, mind: &Self::Mind) -> Command;

    /// Moves the server's controls on to the next command.
    fn obey(controls: &mut Self::Controls, command: Command);
}

impl Played for Boat {
    const KIND: Kind = Kind::Boat;
    type Details = [f32; 3];

    fn pose(&self) -> Pose {
        Pose::facing(Self::KIND, self.at, self.heading)
    }

    fn details(&self) -> [f32; 3] {
        [self.velocity[0], self.velocity[1], self.heading]
    }

    fn command(stick: &Stick, _: &Self::Mind) -> Command {
        Command { stick: *stick, ..Command::default() }
    }

    fn obey(stick: &mut Stick, command: Command) {
        *stick = command.stick;
    }
}

impl Played for Walker {
    const KIND: Kind = Kind::Walker;
    type Details = [f32; 2];

    fn pose(&self) -> Pose {
        Pose::aiming(Self::KIND, self.at, self.aim)
    }

    fn details(&self) -> [f32; 2] {
        [self.aim.yaw(), self.aim.pitch()]
    }

    fn command(stride: &Stride, _: &Self::Mind) -> Command {
        Command::new(Self::KIND, stride.stick, stride.aim, 0)
    }

    fn obey(stride: &mut Stride, command: Command) {
        *stride = Stride { stick: command.stick, aim: command.aim() };
    }
}

pub trait KnownSight: Sight {
    const KIND: Kind;
}

impl KnownSight for CoarseAim<10> {
    const KIND: Kind = Kind::Shooter;
}

impl KnownSight for Aim {
    const KIND: Kind = Kind::Shooter16;
}

impl<S: KnownSight> Played for Shooter<S> {
    const KIND: Kind = S::KIND;
    type Details = ([f32; 2], u8);

    fn pose(&self) -> Pose {
        Pose { actions: self.actions.into(), ..Pose::aiming(S::KIND, self.at, self.aim.relayed()) }
    }

    fn details(&self) -> Self::Details {
        let aim = self.aim.relayed();
        ([aim.yaw(), aim.pitch()], self.actions)
    }

    fn command(_: &Combat<S>, gunner: &Self::Mind) -> Command {
        let hands = gunner.hands;
        Command::new(S::KIND, hands.keys, hands.aim, hands.actions.bits().into())
    }

    fn obey(combat: &mut Combat<S>, command: Command) {
        let actions = Actions::from_bits_truncate(command.actions as u8);
        combat.stick = command.stick;
        combat.aim = S::send(command.aim(), actions.contains(Actions::FIRE));
        combat.buttons.update(actions);
    }
}
