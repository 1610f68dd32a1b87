//! Names a time between two ticks exactly. A client draws late actors at such a moment, and the server rewinds them to
//! the same one, so both get the same bits.

/// The end of a tick, and so many parts of the way to the end of the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(i64);

impl Moment {
    /// How many parts a tick has. A power of two, so that a float holds them exactly.
    pub(crate) const PARTS: i64 = 64;

    /// The last moment that is not after a time in ticks.
    pub(crate) fn at(ticks: f64) -> Self {
        Self((ticks.max(0.0) * Self::PARTS as f64) as i64)
    }

    /// So many parts before the end of `tick`.
    #[inline]
    pub(crate) fn before(tick: u64, parts: i64) -> Self {
        Self((tick as i64 * Self::PARTS - parts).max(0))
    }

    /// The last tick that has ended.
    #[inline]
    pub(crate) fn tick(self) -> u64 {
        (self.0 / Self::PARTS) as u64
    }

    #[inline]
    pub(crate) fn fraction(self) -> f32 {
        (self.0 % Self::PARTS) as f32 / Self::PARTS as f32
    }

    /// Enough to tell it from any other of the last four seconds.
    #[inline]
    pub(crate) fn low_bits(self) -> u16 {
        self.0 as u16
    }

    /// How many parts it is before the end of `tick`.
    #[inline]
    pub(crate) fn parts_to(self, tick: u64) -> i64 {
        tick as i64 * Self::PARTS - self.0
    }
}

/// How far behind a tick its player saw the actors that are shown late, in parts of a tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Lag(u16);

impl Lag {
    /// Enough for two seconds at the highest tick rate.
    const MOST_PARTS: i64 = i16::MAX as i64;

    #[inline]
    pub(crate) fn of_parts(parts: i64) -> Self {
        Self(parts.clamp(0, Self::MOST_PARTS) as u16)
    }

    /// NaN is none.
    #[inline]
    pub(crate) fn of_ticks(ticks: f32) -> Self {
        Self::of_parts((ticks * Moment::PARTS as f32 + 0.5) as i64)
    }

    #[inline]
    pub(crate) fn parts(self) -> i64 {
        self.0.into()
    }

    pub(crate) fn ticks(self) -> f32 {
        f32::from(self.0) / Moment::PARTS as f32
    }
}
