//! An aim that is relayed in few bits, and that still reaches the server exactly when it matters.

use super::{Aim, Input, Private};
use crate::wire::{BitReader, BitWriter, DecodeError, Field, Schema, Wire, unzigzag, zigzag};

/// Where a player looks, in `BITS` bits of a turn, from 4 to 15. Ten bits are within 0.18° on each axis.
///
/// That is enough to walk by and to be drawn by, and costs half of what an [`Aim`] does to relay. Send the exact aim
/// with each shot: it goes to the server alone. Turn the player's own camera by the
/// [`AimTracker`](super::AimTracker), and not by this.
///
/// ```
/// use wakeline::{ActorId, Input, Interact, Wire, input::{Aim, CoarseAim}};
///
/// #[derive(Wire, Input, Clone, Default)]
/// struct Controls { look: CoarseAim<10>, fires: bool }
///
/// fn controls(aim: Aim, fires: bool) -> Controls {
///     Controls { look: if fires { CoarseAim::with_exact(aim) } else { CoarseAim::new(aim) }, fires }
/// }
///
/// fn aim_of_shot(world: &Interact<Controls>, shooter: ActorId) -> Aim {
///     world.reveal(world.input(shooter).look.exact())
/// }
///
/// let aim = Aim::new(1.0, 0.2);
/// assert_eq!(controls(aim, true).look.get(), controls(aim, false).look.get());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CoarseAim<const BITS: u32>(Private<Aim>);

impl<const BITS: u32> CoarseAim<BITS> {
    /// How many of each angle's 16 bits are rounded off.
    const FINE_BITS: u32 = {
        assert!(4 <= BITS && BITS <= 15, "a `CoarseAim` has from 4 to 15 bits");
        16 - BITS
    };
    const HALF_STEP: i16 = 1 << (Self::FINE_BITS - 1);

    /// The nearest coarse aim.
    pub fn new(aim: Aim) -> Self {
        Self::with_exact(Self::with_exact(aim).get())
    }

    /// The nearest coarse aim, and for the server the exact one too.
    pub fn with_exact(aim: Aim) -> Self {
        Self(Private::new(aim))
    }

    /// The coarse aim, which is the same on every machine.
    pub fn get(self) -> Aim {
        Aim::from_steps(self.coarse().map(|steps| steps << Self::FINE_BITS))
    }

    /// The exact aim, to be [revealed](crate::Interact::reveal). Where none was sent, and on other players' clients, it
    /// is the coarse one. It never rounds to any other coarse aim, whatever a client sends.
    pub fn exact(&self) -> &Private<Aim> {
        &self.0
    }

    /// Each angle half a step on, so that its high bits are the nearest coarse angle.
    fn biased(self) -> [i16; 2] {
        self.0.revealed().steps().map(|steps| steps.wrapping_add(Self::HALF_STEP))
    }

    /// Each angle in coarse steps.
    fn coarse(self) -> [i16; 2] {
        self.biased().map(|steps| steps >> Self::FINE_BITS)
    }

    fn write_exact(self, writer: &mut BitWriter) {
        let has_exact = self.0.revealed() != self.get();
        writer.write_bool(has_exact);
        if has_exact {
            for steps in self.biased() {
                writer.write_bits(steps as u64, Self::FINE_BITS);
            }
        }
    }

    fn read_exact(coarse: [i16; 2], reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let mut angles = coarse.map(|steps| steps << Self::FINE_BITS);
        if reader.read_bool()? {
            for steps in &mut angles {
                let fine = reader.read_bits(Self::FINE_BITS)? as i16;
                *steps = (*steps | fine).wrapping_sub(Self::HALF_STEP);
            }
        }
        Ok(Self::with_exact(Aim::from_steps(angles)))
    }
}

impl<const BITS: u32> Default for CoarseAim<BITS> {
    fn default() -> Self {
        Self::new(Aim::default())
    }
}

impl<const BITS: u32> Wire for CoarseAim<BITS> {
    fn encode(&self, writer: &mut BitWriter) {
        for steps in self.coarse() {
            writer.write_bits(steps as u64, BITS);
        }
        self.write_exact(writer);
    }

    fn decode(reader: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let coarse = [reader.read_bits(BITS)? as i16, reader.read_bits(BITS)? as i16];
        Self::read_exact(coarse, reader)
    }

    fn encode_delta(&self, base: &Self, writer: &mut BitWriter) {
        for (new, old) in self.coarse().into_iter().zip(base.coarse()) {
            let short_way = new.wrapping_sub(old) << Self::FINE_BITS >> Self::FINE_BITS;
            writer.write_gamma(zigzag(short_way.into()));
        }
        self.write_exact(writer);
    }

    fn decode_delta(&mut self, reader: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let mut coarse = self.coarse();
        for steps in &mut coarse {
            *steps = steps.wrapping_add(unzigzag(reader.read_gamma()?) as i16);
        }
        *self = Self::read_exact(coarse, reader)?;
        Ok(())
    }

    fn schema() -> Schema {
        let half = i128::from(Self::HALF_STEP);
        let fine =
            Schema::Array { item: Schema::Range { min: -half, max: half - 1 }.into(), len: 2 };
        Schema::Struct {
            name: "CoarseAim",
            fields: vec![
                Field::new("yaw", Schema::Angle { bits: BITS }, false),
                Field::new("pitch", Schema::Angle { bits: BITS }, false),
                Field::new("exact", Schema::Option(fine.into()), false),
            ],
        }
    }

    fn same(&self, other: &Self) -> bool {
        self == other
    }
}

impl<const BITS: u32> Input for CoarseAim<BITS> {
    const HAS_PRIVATE: bool = true;

    /// A player who falls silent keeps looking the same way.
    fn release(&mut self) {}

    fn redact(&mut self) {
        *self = Self::with_exact(self.get());
    }
}
