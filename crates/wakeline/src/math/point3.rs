//! A position with height. The grid, the ground and a world's wrapping all lie in the plane beneath it.

use std::{fmt, ops};

use super::Point;
use crate::wire::{BitReader, BitWriter, Blend, DecodeError, Field, Schema, Wire, nearest};

/// A place in three dimensions, held in 1/1024ths of a metre. `x` and `y` are those of a [`Point`], and `z` is up.
///
/// As a `#[wire(position)]` field, its height counts in searches, smoothing and rewinding, and in views if the rules
/// have [layers](crate::Rules::layers).
///
/// ```
/// # use wakeline::Point3;
/// let far = Point3::new(1_000_000.0, 0.0, -1_000_000.0);
/// assert_eq!((far + [0.0, 0.0, 0.25]) - far, [0.0, 0.0, 0.25]);
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point3 {
    pub(crate) flat: Point,
    height: i64,
}

impl Point3 {
    /// Where all three axes are zero.
    pub const ORIGIN: Self = Self { flat: Point::ORIGIN, height: 0 };

    /// The nearest point to these coordinates, within [`Point::LIMIT`]. NaN counts as zero.
    pub const fn new(x: f64, y: f64, z: f64) -> Self {
        Self { flat: Point::new(x, y), height: Point::to_units(z) }
    }

    /// The first coordinate, in metres.
    #[inline]
    pub fn x(self) -> f64 {
        self.flat.x()
    }

    /// The second coordinate, in metres.
    #[inline]
    pub fn y(self) -> f64 {
        self.flat.y()
    }

    /// The height, in metres.
    #[inline]
    pub fn z(self) -> f64 {
        self.height as f64 / Point::UNITS_PER_METRE
    }

    /// The point of the plane that it is above or below.
    #[inline]
    pub fn flat(self) -> Point {
        self.flat
    }

    /// The distance in a straight line, in metres.
    #[inline]
    pub fn distance(self, other: Self) -> f32 {
        let [x, y, z] = other - self;
        (x * x + y * y + z * z).sqrt()
    }

    /// How far above this point another is, in metres.
    #[inline]
    pub(crate) fn rise_to(self, other: Self) -> f32 {
        (other.height - self.height) as f32 / Point::UNITS_PER_METRE as f32
    }

    #[inline]
    fn raise(&mut self, units: i64) {
        self.height =
            self.height.saturating_add(units).clamp(-Point::LIMIT_UNITS, Point::LIMIT_UNITS);
    }

    fn read_rise(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let height = self.height.saturating_add(i64::decode(reader)?);
        if height.unsigned_abs() > Point::LIMIT_UNITS as u64 {
            return Err(DecodeError::Invalid);
        }
        self.height = height;
        Ok(())
    }
}

/// The same place, at a height of zero.
impl From<Point> for Point3 {
    #[inline]
    fn from(flat: Point) -> Self {
        Self { flat, height: 0 }
    }
}

impl<V: Into<[f32; 3]>> ops::Add<V> for Point3 {
    type Output = Self;

    #[inline]
    fn add(mut self, offset: V) -> Self {
        let [x, y, z] = offset.into();
        self.flat += [x, y];
        self.raise(nearest(f64::from(z) * Point::UNITS_PER_METRE));
        self
    }
}

impl<V: Into<[f32; 3]>> ops::AddAssign<V> for Point3 {
    #[inline]
    fn add_assign(&mut self, offset: V) {
        *self = *self + offset;
    }
}

impl ops::Sub for Point3 {
    type Output = [f32; 3];

    #[inline]
    fn sub(self, from: Self) -> [f32; 3] {
        let [x, y] = self.flat - from.flat;
        [x, y, from.rise_to(self)]
    }
}

impl fmt::Debug for Point3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.x(), self.y(), self.z())
    }
}

impl Wire for Point3 {
    const HAS_POSITION: bool = true;
    const HAS_HEIGHT: bool = true;

    #[inline]
    fn encode(&self, writer: &mut BitWriter) {
        self.flat.encode(writer);
        self.height.encode(writer);
    }

    #[inline]
    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut point = Self::from(Point::decode(reader)?);
        point.read_rise(reader).map(|()| point)
    }

    fn schema() -> Schema {
        let fields = vec![
            Field::new("flat", Point::schema(), true),
            Field::new("z_1024ths", i64::schema(), false),
        ];
        Schema::Struct { name: "Point3", fields }
    }

    #[inline]
    fn encode_delta(&self, base: &Self, writer: &mut BitWriter) {
        self.flat.encode_delta(&base.flat, writer);
        (self.height - base.height).encode(writer);
    }

    #[inline]
    fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        self.flat.decode_delta(reader)?;
        self.read_rise(reader)
    }

    #[inline]
    fn same(&self, other: &Self) -> bool {
        self == other
    }

    #[inline]
    fn blend(&mut self, from: &Self, to: &Self, by: &Blend) {
        self.flat.blend(&from.flat, &to.flat, by);
        self.raise(((to.height - from.height) as f64 * f64::from(by.part())) as i64);
    }

    #[inline]
    fn position(&self) -> Option<Point> {
        Some(self.flat)
    }

    #[inline]
    fn position_mut(&mut self) -> Option<&mut Point> {
        Some(&mut self.flat)
    }

    #[inline]
    fn position3(&self) -> Option<Self> {
        Some(*self)
    }

    #[inline]
    fn set_position3(&mut self, at: Self) {
        *self = at;
    }
}
