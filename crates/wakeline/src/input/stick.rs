//! A thumbstick or a set of direction keys in a few bits, and a filter that keeps a trembling thumb from costing bytes.

use std::fmt;

use super::Input;
use crate::wire::{BitReader, BitWriter, DecodeError, Schema, Wire, nearest};

/// Levels on each side of an axis' middle.
const STEPS: i8 = 7;

/// Two axes in one byte: x in the high nibble, and 15 levels each from −1 to 1.
///
/// ```
/// # use wakeline::Stick;
/// assert_eq!(Stick::NEUTRAL.to_byte(), 119);
/// assert_eq!(Stick::new(0.5, -1.0).axes(), [4.0 / 7.0, -1.0]);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stick(u8);

impl Stick {
    /// Exactly zero on both axes.
    pub const NEUTRAL: Self = Self::from_levels(0, 0);

    /// The nearest position. Rounding is symmetric about zero, and NaN is neutral.
    pub fn new(x: f32, y: f32) -> Self {
        Self::from_levels(level(x), level(y))
    }

    /// The position that four keys make. Opposite keys cancel.
    pub fn from_keys(left: bool, right: bool, down: bool, up: bool) -> Self {
        let axis = |less: bool, more: bool| (i8::from(more) - i8::from(less)) * STEPS;
        Self::from_levels(axis(left, right), axis(down, up))
    }

    /// The position at these levels, each clamped to −7..=7.
    pub const fn from_levels(x: i8, y: i8) -> Self {
        const fn nibble(level: i8) -> u8 {
            (if level < -STEPS {
                0
            } else if level > STEPS {
                2 * STEPS
            } else {
                level + STEPS
            }) as u8
        }
        Self(nibble(x) << 4 | nibble(y))
    }

    /// The position that a byte names. A nibble of 15, which no stick makes, counts as 14.
    pub const fn from_byte(byte: u8) -> Self {
        let [x, y] = Self(byte).levels();
        Self::from_levels(x, y)
    }

    /// The byte that goes on the wire.
    pub const fn to_byte(self) -> u8 {
        self.0
    }

    /// Both axes, from −7 to 7.
    #[inline]
    pub const fn levels(self) -> [i8; 2] {
        [(self.0 >> 4) as i8 - STEPS, (self.0 & 15) as i8 - STEPS]
    }

    /// Both axes, from −1 to 1.
    #[inline]
    pub fn axes(self) -> [f32; 2] {
        self.levels().map(|level| f32::from(level) / f32::from(STEPS))
    }

    /// Both axes, shortened to a length of at most 1, so that a diagonal is no faster.
    #[inline]
    pub fn direction(self) -> [f32; 2] {
        let [x, y] = self.axes();
        let length = (x * x + y * y).sqrt().max(1.0);
        [x / length, y / length]
    }
}

fn level(axis: f32) -> i8 {
    nearest(f64::from(axis.clamp(-1.0, 1.0)) * f64::from(STEPS)) as i8
}

impl Default for Stick {
    fn default() -> Self {
        Self::NEUTRAL
    }
}

impl fmt::Debug for Stick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y] = self.levels();
        write!(f, "Stick({x}/7, {y}/7)")
    }
}

impl Wire for Stick {
    #[inline]
    fn encode(&self, writer: &mut BitWriter) {
        self.0.encode(writer);
    }

    #[inline]
    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        u8::decode(reader).map(Self::from_byte)
    }

    fn schema() -> Schema {
        Schema::Named("Stick")
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        self == other
    }
}

impl Input for Stick {}

/// Turns an analogue stick's readings into a [`Stick`] that a trembling thumb does not change.
#[derive(Clone, Debug)]
pub struct StickFilter {
    dead_zone: f32,
    last: Stick,
}

impl StickFilter {
    /// How far past the midpoint between two levels a reading must go, in levels.
    const HYSTERESIS: f32 = 0.3;

    /// A filter that takes readings within `dead_zone` of the middle, at most 0.9, as neutral.
    /// The rest of the travel is stretched, so that every level can still be reached.
    pub fn new(dead_zone: f32) -> Self {
        let dead_zone = if dead_zone > 0.0 { dead_zone.min(0.9) } else { 0.0 };
        Self { dead_zone, last: Stick::NEUTRAL }
    }

    /// The position for a new reading, each axis from −1 to 1.
    pub fn read(&mut self, x: f32, y: f32) -> Stick {
        let axes = [x, y].map(|axis| if axis.is_nan() { 0.0 } else { axis.clamp(-1.0, 1.0) });
        let length = (axes[0] * axes[0] + axes[1] * axes[1]).sqrt();
        let live = (length - self.dead_zone) / (1.0 - self.dead_zone);
        let scale = if live > 0.0 { live / length } else { 0.0 };
        let [x, y] = [0, 1].map(|axis| {
            let (reading, last) = (axes[axis] * scale, self.last.levels()[axis]);
            let moved = (reading * f32::from(STEPS) - f32::from(last)).abs();
            if moved > 0.5 + Self::HYSTERESIS { level(reading) } else { last }
        });
        self.last = Stick::from_levels(x, y);
        self.last
    }
}

impl Default for StickFilter {
    /// A dead zone of 0.15, which covers the drift of a worn pad.
    fn default() -> Self {
        Self::new(0.15)
    }
}
