//! What a peer's server is told of a player's controls in one tick: as much as Wakeline's server gets.

use std::f64::consts::TAU;

use wakeline::{
    Stick,
    input::Aim,
    wire::{BitReader, BitWriter, DecodeError},
};
use wakeline_bench::Actions;

use super::{ACTION_BITS, Kind};

/// The low bits of each angle, which a coarse aim has only while the player fires.
pub const FINE_BITS: u32 = 6;
pub const FIRE: u32 = Actions::FIRE.bits() as u32;
const HALF_COARSE_STEP: u16 = 1 << (FINE_BITS - 1);
const STEPS_PER_RADIAN: f64 = 65_536.0 / TAU;
const QUARTER_TURN: u16 = 1 << 14;

/// A field that a kind of pawn lacks is as in the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Command {
    pub stick: Stick,
    /// Yaw and pitch, in steps of 1/65,536 of a turn.
    pub angles: [u16; 2],
    /// The buttons that are held.
    pub actions: u32,
}

impl Command {
    /// It keeps only what a kind of pawn sends.
    pub fn new(kind: Kind, stick: Stick, aim: Aim, actions: u32) -> Self {
        let steps = |radians| (f64::from(radians) * STEPS_PER_RADIAN).round() as i32 as u16;
        let mut command = Self { stick, angles: [aim.yaw(), aim.pitch()].map(steps), actions };
        if kind.has_coarse_aim() && actions & FIRE == 0 {
            command.angles = command.angles.map(|angle| Self::join(Self::split(angle).0, None));
        }
        command
    }

    pub fn aim(self) -> Aim {
        let [yaw, pitch] = self.angles.map(|steps| f64::from(steps as i16) / STEPS_PER_RADIAN);
        Aim::new(yaw as f32, pitch as f32)
    }

    /// The nearest coarse angle, and the fine bits.
    pub fn split(angle: u16) -> (u32, u32) {
        let biased = u32::from(angle.wrapping_add(HALF_COARSE_STEP));
        (biased >> FINE_BITS, biased % (1 << FINE_BITS))
    }

    pub fn join(coarse: u32, fine: Option<u32>) -> u16 {
        let fine = fine.map_or(HALF_COARSE_STEP, |fine| fine as u16);
        ((coarse << FINE_BITS) as u16 | fine).wrapping_sub(HALF_COARSE_STEP)
    }

    /// Packs it with no reference to any other command, for the libraries that carry plain messages.
    pub fn write(self, kind: Kind, writer: &mut BitWriter) {
        writer.write_bits(self.stick.to_byte().into(), 8);
        if kind.has_actions() {
            writer.write_bits(self.actions.into(), ACTION_BITS);
        }
        if kind.has_coarse_aim() {
            for (coarse, fine) in self.angles.map(Self::split) {
                writer.write_bits(coarse.into(), 16 - FINE_BITS);
                if self.actions & FIRE != 0 {
                    writer.write_bits(fine.into(), FINE_BITS);
                }
            }
        } else if kind.has_aim() {
            writer.write_bits(self.angles[0].into(), 16);
            writer.write_bits(self.angles[1].wrapping_add(QUARTER_TURN).into(), 15);
        }
    }

    pub fn read(kind: Kind, reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut read = |bits| reader.read_bits(bits).map(|value| value as u32);
        let mut command = Self { stick: Stick::from_byte(read(8)? as u8), ..Self::default() };
        if kind.has_actions() {
            command.actions = read(ACTION_BITS)?;
        }
        if kind.has_coarse_aim() {
            for angle in &mut command.angles {
                let coarse = read(16 - FINE_BITS)?;
                let fine = if command.actions & FIRE != 0 { Some(read(FINE_BITS)?) } else { None };
                *angle = Self::join(coarse, fine);
            }
        } else if kind.has_aim() {
            command.angles = [read(16)? as u16, (read(15)? as u16).wrapping_sub(QUARTER_TURN)];
        }
        Ok(command)
    }
}
