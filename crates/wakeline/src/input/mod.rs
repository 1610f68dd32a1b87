//! What players do, packed small, and the queues that fold it into ticks.
//!
//! A game's input is one type: a [`Stick`] alone, or a struct of parts.
//!
//! ```
//! use wakeline::{Input, Wire, input::{Aim, Buttons, Stick}};
//!
//! bitflags::bitflags! {
//!     #[derive(Clone, Copy)]
//!     struct Button: u8 { const JUMP = 1; const FIRE = 2; }
//! }
//!
//! #[derive(Wire, Input, Clone, Default)]
//! struct Controls { walk: Stick, look: Aim, buttons: Buttons<Button> }
//! ```

mod aim;
pub(crate) mod axes;
mod buttons;
pub(crate) mod cleaner;
mod coarse_aim;
mod local;
mod private;
mod queue;
mod stick;
mod tick_queue;

pub use aim::{Aim, AimTracker};
pub use buttons::Buttons;
pub use coarse_aim::CoarseAim;
pub(crate) use local::LocalInputs;
pub use private::Private;
pub use queue::ActionQueue;
pub use stick::{Stick, StickFilter};
pub(crate) use tick_queue::TickQueue;
pub use wakeline_derive::Input;

use crate::{
    ids::NetId,
    math::{Point, Point3},
    wire::Wire,
};

/// What a player or an AI does in one tick. The default value is doing nothing.
///
/// Its fields are held, as a stick is, or one-shot, as a press is. Derive it for a struct whose
/// fields are all inputs. `bool`, numbers, points and `Option<NetId>` count as held, and options and arrays of inputs
/// are inputs too.
///
/// The server does not take a client's word for everything. A float that is not finite becomes zero. An id of an actor
/// that the player neither sees nor owns becomes one that [resolves](crate::World::resolve) to nothing.
///
/// Any other value that is simply held needs one line:
///
/// ```
/// use wakeline::{Input, Wire};
///
/// #[derive(Wire, Clone, Default)]
/// struct Throttle(#[wire(range = 0.0..=1.0, step = 0.01)] f32);
///
/// impl Input for Throttle {}
/// # let _ = wakeline::Rules::<Throttle>::new("cars", 1);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input",
    note = "for a struct of your own whose fields are inputs, add `#[derive(Input)]` to it",
    note = "for a value of your own that is simply held, such as an enum, write `impl Input for Order {{}}`",
    note = "to name an actor, use `Option<NetId>`"
)]
pub trait Input: Wire + Clone + Default + Send + Sync + 'static {
    /// Whether it has a [`Private`] part.
    const HAS_PRIVATE: bool = false;

    /// Clears the one-shot fields, once a tick has seen them.
    #[inline]
    fn end_tick(&mut self) {}

    /// Takes over the one-shot fields of an earlier input that no tick saw.
    #[inline]
    fn absorb(&mut self, _earlier: &Self) {}

    /// Lets go, because the player has fallen silent.
    #[inline]
    fn release(&mut self) {
        *self = Self::default();
    }

    /// Clears the [`Private`] parts, before it is relayed.
    #[inline]
    fn redact(&mut self) {}
}

/// Whether an input has a one-shot field that is set.
#[inline]
pub(crate) fn has_press<I: Input>(input: &I) -> bool {
    let mut held = input.clone();
    held.end_tick();
    !held.same(input)
}

/// An input that is only sometimes there, and costs one bit otherwise.
impl<I: Input> Input for Option<I> {
    const HAS_PRIVATE: bool = I::HAS_PRIVATE;

    fn redact(&mut self) {
        if let Some(input) = self {
            input.redact();
        }
    }

    fn end_tick(&mut self) {
        if let Some(input) = self {
            input.end_tick();
        }
    }

    fn absorb(&mut self, earlier: &Self) {
        match (self, earlier) {
            (Some(input), Some(earlier)) => input.absorb(earlier),
            (absent @ None, Some(earlier)) if has_press(earlier) => *absent = Some(earlier.clone()),
            _ => {}
        }
    }
}

impl<I: Input, const N: usize> Input for [I; N]
where
    Self: Default,
{
    const HAS_PRIVATE: bool = I::HAS_PRIVATE;

    fn redact(&mut self) {
        self.iter_mut().for_each(I::redact);
    }

    fn end_tick(&mut self) {
        self.iter_mut().for_each(I::end_tick);
    }

    fn absorb(&mut self, earlier: &Self) {
        for (input, earlier) in self.iter_mut().zip(earlier) {
            input.absorb(earlier);
        }
    }

    fn release(&mut self) {
        self.iter_mut().for_each(I::release);
    }
}

impl Input for () {}
impl Input for bool {}
impl Input for u8 {}
impl Input for i8 {}
impl Input for u16 {}
impl Input for i16 {}
impl Input for u32 {}
impl Input for i32 {}
impl Input for u64 {}
impl Input for i64 {}
impl Input for f32 {}
impl Input for f64 {}
impl Input for Point {}
impl Input for Point3 {}
impl Input for Option<NetId> {}
