//! Buttons that keep a press apart from being held, so that a tap shorter than a tick still counts, and counts once.

use std::{fmt, marker::PhantomData};

use super::Input;
use crate::{
    flags::{FlagSet, all_bits, from_bits, schema_of, to_bits},
    wire::{BitReader, BitWriter, DecodeError, Schema, Wire, bit_width},
};

/// A game's buttons, as `bitflags`: which are down, and which went down in this tick.
///
/// Keep one for as long as the player plays, and [`update`](Self::update) it every drawn frame.
/// A press then counts in exactly one tick, however short it was. Only an outage of over
/// half a second can lose one.
pub struct Buttons<F> {
    down: u64,
    pressed: u64,
    flags: PhantomData<fn() -> F>,
}

impl<F: FlagSet> Buttons<F> {
    /// Notes which buttons are down now. Those that were not have been pressed.
    pub fn update(&mut self, down: F) {
        let down = to_bits(&down) & all_bits::<F>();
        self.pressed = down & !self.down;
        self.down = down;
    }

    /// Adds presses that came and went since the last frame. Call it after [`update`](Self::update).
    pub fn tap(&mut self, buttons: F) {
        self.pressed |= to_bits(&buttons) & all_bits::<F>();
    }

    /// The buttons that are held.
    pub fn down(&self) -> F {
        from_bits(self.down)
    }

    /// The buttons that went down in this tick, whether or not they still are.
    pub fn pressed(&self) -> F {
        from_bits(self.pressed)
    }
}

impl<F: FlagSet> Wire for Buttons<F> {
    fn encode(&self, writer: &mut BitWriter) {
        let bits = bit_width(all_bits::<F>());
        writer.write_bits(self.down, bits);
        writer.write_bool(self.pressed != 0);
        if self.pressed != 0 {
            writer.write_bits(self.pressed, bits);
        }
    }

    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let (known, bits) = (all_bits::<F>(), bit_width(all_bits::<F>()));
        let down = reader.read_bits(bits)? & known;
        let pressed = if reader.read_bool()? { reader.read_bits(bits)? & known } else { 0 };
        Ok(Self { down, pressed, flags: PhantomData })
    }

    fn schema() -> Schema {
        schema_of::<F>()
    }

    fn same(&self, other: &Self) -> bool {
        self == other
    }
}

impl<F: FlagSet> Input for Buttons<F> {
    fn end_tick(&mut self) {
        self.pressed = 0;
    }

    fn absorb(&mut self, earlier: &Self) {
        self.pressed |= earlier.pressed;
    }
}

// By hand, because deriving these would ask the same of `F`.
impl<F> Default for Buttons<F> {
    fn default() -> Self {
        Self { down: 0, pressed: 0, flags: PhantomData }
    }
}

impl<F> Clone for Buttons<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Buttons<F> {}

impl<F> PartialEq for Buttons<F> {
    fn eq(&self, other: &Self) -> bool {
        (self.down, self.pressed) == (other.down, other.pressed)
    }
}

impl<F> Eq for Buttons<F> {}

impl<F> fmt::Debug for Buttons<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buttons {{ down: {:#b}, pressed: {:#b} }}", self.down, self.pressed)
    }
}
