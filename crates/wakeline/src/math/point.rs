//! A position that is as exact a million kilometres out as at the origin, which a float is not.

use std::{fmt, ops};

use crate::wire::{
    BitReader, BitWriter, Blend, DecodeError, Schema, Wire, bit_width, nearest, unzigzag, zigzag,
};

/// A place on the world's plane, held in 1/1024ths of a metre.
///
/// It is as exact 1,000 km out as at the origin, which floats are not. Offsets between points
/// are floats: `point + [dx, dy]`, and `a - b`. Any vector that converts to `[f32; 2]` will do.
///
/// ```
/// # use wakeline::Point;
/// let far = Point::new(1_000_000.0, 0.0);
/// assert_eq!((far + [0.25, 0.0]) - far, [0.25, 0.0]);
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    pub(crate) units: [i64; 2],
}

impl Point {
    /// Where both axes are zero.
    pub const ORIGIN: Self = Self { units: [0; 2] };
    /// How far a point can be from the origin along either axis, in metres.
    pub const LIMIT: f64 = 1e9;
    pub(crate) const UNITS_PER_METRE: f64 = 1024.0;
    pub(crate) const LIMIT_UNITS: i64 = (Self::LIMIT * Self::UNITS_PER_METRE) as i64;

    /// The nearest point to these coordinates. NaN counts as zero.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { units: [Self::to_units(x), Self::to_units(y)] }
    }

    /// The first coordinate, in metres.
    #[inline]
    pub fn x(self) -> f64 {
        self.units[0] as f64 / Self::UNITS_PER_METRE
    }

    /// The second coordinate, in metres.
    #[inline]
    pub fn y(self) -> f64 {
        self.units[1] as f64 / Self::UNITS_PER_METRE
    }

    /// The distance in a straight line, in metres.
    #[inline]
    pub fn distance(self, other: Self) -> f32 {
        let [x, y] = other - self;
        (x * x + y * y).sqrt()
    }

    #[inline]
    pub(crate) const fn to_units(metres: f64) -> i64 {
        nearest(metres.clamp(-Self::LIMIT, Self::LIMIT) * Self::UNITS_PER_METRE)
    }

    #[inline]
    pub(crate) fn to_metres(units: [i64; 2]) -> [f32; 2] {
        units.map(|units| units as f32 / Self::UNITS_PER_METRE as f32)
    }

    #[inline]
    pub(crate) fn units_to(self, other: Self) -> [i64; 2] {
        [other.units[0] - self.units[0], other.units[1] - self.units[1]]
    }

    #[inline]
    fn moved(self, units: [i64; 2]) -> Self {
        let axis = |i: usize| {
            self.units[i].saturating_add(units[i]).clamp(-Self::LIMIT_UNITS, Self::LIMIT_UNITS)
        };
        Self { units: [axis(0), axis(1)] }
    }

    #[inline(always)]
    fn moved_within_limit(self, units: [i64; 2]) -> Result<Self, DecodeError> {
        let units =
            [self.units[0].saturating_add(units[0]), self.units[1].saturating_add(units[1])];
        if units.iter().all(|units| units.unsigned_abs() <= Self::LIMIT_UNITS as u64) {
            Ok(Self { units })
        } else {
            Err(DecodeError::Invalid)
        }
    }
}

impl<V: Into<[f32; 2]>> ops::Add<V> for Point {
    type Output = Self;

    #[inline]
    fn add(self, offset: V) -> Self {
        self.moved(offset.into().map(|metres| nearest(f64::from(metres) * Self::UNITS_PER_METRE)))
    }
}

impl<V: Into<[f32; 2]>> ops::AddAssign<V> for Point {
    #[inline]
    fn add_assign(&mut self, offset: V) {
        *self = *self + offset;
    }
}

impl ops::Sub for Point {
    type Output = [f32; 2];

    #[inline]
    fn sub(self, from: Self) -> [f32; 2] {
        Self::to_metres(from.units_to(self))
    }
}

impl fmt::Debug for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x(), self.y())
    }
}

/// A square that writer and reader both know, such as the cell that an actor is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Area {
    corner: Point,
    bits: u32,
}

impl Area {
    pub(crate) fn new(corner: Point, size_units: i64) -> Self {
        Self { corner, bits: bit_width(size_units as u64 - 1) }
    }
}

impl Wire for Point {
    const HAS_POSITION: bool = true;

    #[inline]
    fn encode(&self, writer: &mut BitWriter) {
        if let Some(Area { corner, bits }) = writer.area {
            let offset = corner.units_to(*self);
            let inside = offset.iter().all(|units| units >> bits == 0);
            writer.write_bool(inside);
            if inside {
                for units in offset {
                    writer.write_bits(units as u64, bits);
                }
                return;
            }
        }
        self.encode_delta(&Self::ORIGIN, writer);
    }

    #[inline(always)]
    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        if let Some(Area { corner, bits }) = reader.area
            && reader.read_bool()?
        {
            let offset = [reader.read_bits(bits)? as i64, reader.read_bits(bits)? as i64];
            return corner.moved_within_limit(offset);
        }
        let mut point = Self::ORIGIN;
        point.decode_delta(reader).map(|()| point)
    }

    fn schema() -> Schema {
        Schema::Named("Point")
    }

    #[inline]
    fn encode_delta(&self, base: &Self, writer: &mut BitWriter) {
        // The two axes are mostly of a size, so they share one width.
        let [x, y] = base.units_to(*self).map(zigzag);
        let width = bit_width(x | y);
        writer.write_width(width);
        writer.write_bits(x, width);
        writer.write_bits(y, width);
    }

    #[inline(always)]
    fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let width = reader.read_width()?;
        *self = self.moved_within_limit([
            unzigzag(reader.read_bits(width)?),
            unzigzag(reader.read_bits(width)?),
        ])?;
        Ok(())
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        self == other
    }

    #[inline]
    fn blend(&mut self, from: &Self, to: &Self, by: &Blend) {
        let way = by.space.map_or(from.units_to(*to), |space| space.units_between(*from, *to));
        // Toward zero, so that an error which keeps shrinking ends at nothing.
        *self = self.moved(way.map(|units| (units as f64 * f64::from(by.part())) as i64));
    }

    #[inline]
    fn position(&self) -> Option<Point> {
        Some(*self)
    }

    #[inline]
    fn position_mut(&mut self) -> Option<&mut Point> {
        Some(self)
    }
}
