//! Codes a client's commands, each against the one before.

use wakeline::Stick;

use super::{
    quantity::{Buttons, Motion, Outlook, Quantity},
    range::{Coder, Odds},
};
use crate::game::{Command, FINE_BITS, FIRE, Kind, TICKS_PER_FRAME};

/// The commands of one frame's ticks.
pub type Batch = [Command; TICKS_PER_FRAME as usize];

/// One axis of the stick.
#[derive(Clone, Debug, Default, PartialEq)]
struct Axis {
    /// From 0 to 14.
    level: u32,
    held_ticks: usize,
    /// By how long it has been held.
    changes: [Odds; 4],
    /// A binary tree of the levels, with its root at 1.
    levels: [Odds; 16],
}

impl Axis {
    fn code(&mut self, coder: &mut impl Coder, level: u32) -> u32 {
        let odds = &mut self.changes[self.held_ticks.min(3)];
        self.held_ticks += 1;
        if coder.bit(odds, level != self.level) {
            let mut node = 1;
            for bit in (0..4).rev() {
                node = 2 * node
                    + usize::from(coder.bit(&mut self.levels[node], level >> bit & 1 == 1));
            }
            self.level = node as u32 - 16;
            self.held_ticks = 0;
        }
        self.level
    }
}

/// The last command, and all that the commands up to it have taught.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Commands {
    stick: [Axis; 2],
    angles: [(Quantity, Motion); 2],
    buttons: Buttons,
    actions: u32,
}

impl Commands {
    /// Codes the next batch. A decoder ignores the one that it is given.
    pub fn code_batch(&mut self, coder: &mut impl Coder, kind: Kind, batch: Batch) -> Batch {
        let coded = batch.map(|command| self.code(coder, kind, command));
        for (quantity, _) in &mut self.angles {
            quantity.learn();
        }
        coded
    }

    fn code(&mut self, coder: &mut impl Coder, kind: Kind, command: Command) -> Command {
        let byte = u32::from(command.stick.to_byte());
        let (x, y) = (self.stick[0].code(coder, byte >> 4), self.stick[1].code(coder, byte & 15));
        if kind.has_actions() {
            self.actions = self.buttons.code(coder, self.actions, command.actions);
        }
        let angles =
            if kind.has_aim() { self.code_aim(coder, kind, command.angles) } else { [0; 2] };
        Command { stick: Stick::from_byte((x << 4 | y) as u8), angles, actions: self.actions }
    }

    fn code_aim(&mut self, coder: &mut impl Coder, kind: Kind, mut angles: [u16; 2]) -> [u16; 2] {
        let mut neighbour = None;
        for ((quantity, motion), angle) in self.angles.iter_mut().zip(&mut angles) {
            let outlook =
                Outlook { modulus: 1 << 16, elapsed: 1.0, clues: motion.clues(), neighbour };
            if kind.has_coarse_aim() {
                let (coarse, fine) = Command::split(*angle);
                let outlook = Outlook { modulus: outlook.modulus >> FINE_BITS, ..outlook };
                quantity.code(coder, motion, outlook, coarse);
                let fine = (self.actions & FIRE != 0).then(|| coder.raw(FINE_BITS, fine));
                *angle = Command::join(motion.value, fine);
            } else {
                quantity.code(coder, motion, outlook, u32::from(*angle));
                *angle = motion.value as u16;
            }
            neighbour = Some(*motion);
        }
        angles
    }
}
